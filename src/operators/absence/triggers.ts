import { Deadlines, type Timer } from '../../engine/deadlines.js'
import type { Span, TimeLimit } from '../../engine/duration.js'
import { type Handler, show } from '../../engine/errors.js'
import { type Machine, report, type Site } from '../../engine/machine.js'
import { fits, type Test, typesOf } from '../../engine/operand.js'
import type { Scope } from '../../engine/trace.js'
import { setAside } from '../common/invalid.js'
import { waitParser } from '../common/wait.js'

export interface TriggersOptions {
  readonly after: Test
  readonly missing: Test
  readonly within: Span | ((after: unknown) => TimeLimit)
  readonly where: ((missing: unknown, earlier: { after: unknown }) => boolean) | undefined
  readonly onInvalid: Handler<unknown> | undefined
}

interface Trigger {
  readonly event: unknown
  readonly start: number
  /** Its place in `open`, so that it leaves in constant time whichever deadline comes first. */
  index: number
}

interface State extends Scope {
  /** The deadlines of the open triggers, in no order; undefined when there is none. */
  open: Timer<Trigger>[] | undefined
}

/** The machine of `absence({ after, missing })`: one deadline for each open trigger. */
export function triggers(site: Site, options: TriggersOptions): Machine<State> {
  const { budget, trace, startOf } = site
  const { after, missing, within, where } = options
  const toWait = waitParser('absence: within')
  const deadlines = new Deadlines<State, Trigger>(site, 'deadline', (state, at, trigger) => {
    remove(state, trigger)
    report(site, state, { after: trigger.event }, trigger.start, at)
  })

  function waitFor(state: State, event: unknown): Span | undefined {
    if (typeof within !== 'function') return within
    const limit = within(event)
    try {
      return toWait(limit)
    } catch {
      const problem = `absence: within gave ${show(limit)}. Return milliseconds or a duration such as '5s'`
      setAside(site, state, options.onInvalid, event, problem)
      return undefined
    }
  }

  function add(state: State, event: unknown, time: number): void {
    trace?.(state, { kind: 'fitted', event, operand: 'after' })
    const span = waitFor(state, event)
    if (!span) return
    const at = time + span.ms
    if (at === Infinity) return trace?.(state, { kind: 'released', event, operand: 'after' })
    if (!budget.hold(event)) return
    const { open } = state
    const trigger = { event, start: startOf ? startOf(event) : time, index: open ? open.length : 0 }
    const timer = deadlines.set(state, at, span.inclusive, trigger)!
    if (open) open.push(timer)
    else state.open = [timer]
  }

  function remove(state: State, { index }: Trigger): void {
    const open = state.open!
    const last = open.pop()!
    if (index < open.length) open[(last.data.index = index)] = last
    else if (index === 0) state.open = undefined
    budget.events--
  }

  function answer(state: State, event: unknown): void {
    trace?.(state, { kind: 'fitted', event, operand: 'missing' })
    const { open } = state
    if (!open) {
      return trace?.(state, { kind: 'unused', event, operand: 'missing', reason: 'unawaited' })
    }
    const before = open.length
    // Backwards, because a removal moves the last trigger into the gap.
    for (let index = before - 1; index >= 0; index--) {
      const timer = open[index]!
      const trigger = timer.data
      if (where && !where(event, { after: trigger.event })) continue
      trace?.(state, { kind: 'negated', event: trigger.event, operand: 'after', by: event })
      deadlines.cancel(timer)
      remove(state, trigger)
    }
    if (open.length === before) {
      trace?.(state, { kind: 'unused', event, operand: 'missing', reason: 'where' })
    }
  }

  return {
    reportsWhenEmpty: false,
    reusable: true,
    types: trace ? undefined : typesOf([after, missing]),
    create: (parent) => ({ parent, open: undefined }),
    onEvent(state, event, time): void {
      // An event that fits both answers the earlier triggers, but not itself.
      const answers = fits(missing, event)
      if (answers) answer(state, event)
      if (fits(after, event)) add(state, event, time)
      else if (!answers) trace?.(state, { kind: 'unfitted', event })
    },
    close(state): void {
      for (const timer of state.open ?? []) {
        trace?.(state, { kind: 'released', event: timer.data.event, operand: 'after' })
        deadlines.cancel(timer)
        budget.events--
      }
      state.open = undefined
    },
    isIdle: (state) => !state.open,
  }
}
