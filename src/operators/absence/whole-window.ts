import { type Machine, report, type Site } from '../../engine/machine.js'
import { fits, type Test } from '../../engine/operand.js'
import type { Scope } from '../../engine/trace.js'

interface State extends Scope {
  readonly start: number
  seen: boolean
}

/** The machine of `absence({ missing })`: it reports a window in which no such event came. */
export function wholeWindow(site: Site, missing: Test): Machine<State> {
  return {
    reportsWhenEmpty: true,
    create: (parent, start) => ({ parent, start, seen: false }),
    onEvent(state, event): void {
      if (!fits(missing, event)) return site.trace?.(state, { kind: 'unfitted', event })
      site.trace?.(state, { kind: 'fitted', event, operand: 'missing' })
      state.seen = true
    },
    close(state, reason, time): void {
      if (reason !== 'discard' && !state.seen) report(site, state, {}, state.start, time)
    },
    isIdle: () => false,
  }
}
