import type { Machine } from '../../engine/machine.js'
import { fits, type Test } from '../../engine/operand.js'
import { type Port, report } from '../../engine/port.js'
import type { Scope } from '../../engine/scope.js'

interface State extends Scope {
  readonly start: number
  seen: boolean
}

/** The machine of `absence({ missing })`: it reports a window in which no such event came. */
export function wholeWindow(
  port: Port,
  missing: Test,
): Machine<State, [start: number, seen: boolean]> {
  return {
    reportsWhenEmpty: true,
    create: (parent, start) => ({ parent, unit: parent.unit, start, seen: false }),
    onEvent(state, event): void {
      if (!fits(missing, event)) return port.trace?.(state, { kind: 'unfitted', event })
      port.trace?.(state, { kind: 'fitted', event, operand: 'missing' })
      state.seen = true
    },
    close(state, reason, time): void {
      if (reason !== 'discard' && !state.seen) report(port, state, {}, state.start, time)
    },
    isIdle: () => false,
    inspect: ({ start, seen }) => ({ since: start, held: Number(seen) }),
    save: ({ start, seen }) => [start, seen],
    load: (parent, [start, seen]) => ({ parent, unit: parent.unit, start, seen }),
  }
}
