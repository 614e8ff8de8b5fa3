import { Deadlines } from '../../engine/deadlines.js'
import type { Span, TimeLimit } from '../../engine/duration.js'
import { type Handler, show } from '../../engine/errors.js'
import type { Machine } from '../../engine/machine.js'
import { fits, type Test, typesOf } from '../../engine/operand.js'
import { type Port, report } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import { setInvalidAside } from '../common/invalid.js'
import { waitParser } from '../common/wait.js'

export interface TriggersOptions {
  readonly after: Test
  readonly missing: Test
  readonly within: Span | ((after: unknown) => TimeLimit)
  readonly where: ((missing: unknown, earlier: { after: unknown }) => boolean) | undefined
  readonly onInvalid: Handler<unknown> | undefined
}

/** An open trigger is its own deadline, whose `data` is the event. Those of an instance form a list. */
interface Trigger extends Timer {
  readonly time: number
  readonly start: number
  older: Trigger | undefined
  newer: Trigger | undefined
}

interface State extends Scope {
  newest: Trigger | undefined
}

/** The deadline is a fact only where a function gave it, which might give another if asked again. */
export type TriggerForm = [
  event: number,
  time: number,
  start: number,
  order: number,
  ...deadline: [] | [at: number, inclusive: boolean],
]

/** The machine of `absence({ after, missing })`: one deadline for each open trigger. */
export function triggers(
  port: Port,
  { startOf }: PatternSettings,
  options: TriggersOptions,
): Machine<State, TriggerForm[]> {
  const { budget, trace } = port
  const { after, missing, within, where } = options
  const fixedWait = typeof within === 'function' ? undefined : within
  const toWait = waitParser('absence: within')
  const deadlines = new Deadlines<State, unknown>(port, 'deadline', (state, at, event, timer) => {
    const trigger = timer as Trigger
    remove(state, trigger)
    report(port, state, { after: event }, trigger.start, at)
  })

  function askWait(state: State, event: unknown): Span | undefined {
    const limit = (within as (after: unknown) => TimeLimit)(event)
    try {
      return toWait(limit)
    } catch {
      const problem = `absence: within gave ${show(limit)}. Return milliseconds or a duration such as '5s'`
      setInvalidAside(port, state, options.onInvalid, event, problem)
      return undefined
    }
  }

  function open(
    state: State,
    event: unknown,
    time: number,
    start: number,
    order: number,
    at: number,
    inclusive: boolean,
  ): void {
    const older = state.newest
    const trigger: Trigger = {
      at,
      rank: deadlines.rank(inclusive),
      order,
      later: undefined,
      owner: deadlines,
      state,
      data: event,
      time,
      start,
      older,
      newer: undefined,
    }
    if (older !== undefined) older.newer = trigger
    state.newest = trigger
    deadlines.schedule(trigger)
  }

  function add(state: State, event: unknown, time: number): void {
    trace?.(state, { kind: 'fitted', event, operand: 'after' })
    const span = fixedWait ?? askWait(state, event)
    if (span === undefined) return
    const at = time + span.ms
    if (at === Infinity) return trace?.(state, { kind: 'released', event, operand: 'after' })
    if (!budget.hold(state.unit, event)) return
    const start = startOf === undefined ? time : startOf(event)
    open(state, event, time, start, deadlines.nextOrder(), at, span.inclusive)
  }

  function remove(state: State, trigger: Trigger): void {
    const { older, newer } = trigger
    if (older !== undefined) older.newer = newer
    if (newer === undefined) state.newest = older
    else newer.older = older
    trigger.older = trigger.newer = undefined
    deadlines.cancel(trigger)
    budget.release(state.unit)
  }

  function answer(state: State, event: unknown): void {
    trace?.(state, { kind: 'fitted', event, operand: 'missing' })
    let reason: 'unawaited' | 'where' | undefined = state.newest ? 'where' : 'unawaited'
    for (let trigger = state.newest, older; trigger !== undefined; trigger = older) {
      older = trigger.older
      if (where !== undefined && !where(event, { after: trigger.data })) continue
      trace?.(state, { kind: 'negated', event: trigger.data, operand: 'after', by: event })
      remove(state, trigger)
      reason = undefined
    }
    if (reason !== undefined) trace?.(state, { kind: 'unused', event, operand: 'missing', reason })
  }

  function oldestFirst(state: State): Trigger[] {
    const all: Trigger[] = []
    for (let trigger = state.newest; trigger; trigger = trigger.older) all.push(trigger)
    return all.reverse()
  }

  const create = (parent: Scope): State => ({ parent, unit: parent.unit, newest: undefined })

  return {
    reportsWhenEmpty: false,
    isReusable: true,
    types: trace ? undefined : typesOf([after, missing]),
    create,
    onEvent(state, event, time): void {
      // An event that fits both answers the earlier triggers, but not itself.
      const answers = fits(missing, event)
      if (answers) answer(state, event)
      if (fits(after, event)) add(state, event, time)
      else if (!answers) trace?.(state, { kind: 'unfitted', event })
    },
    close(state): void {
      for (const trigger of oldestFirst(state)) {
        trace?.(state, { kind: 'released', event: trigger.data, operand: 'after' })
        remove(state, trigger)
      }
    },
    isIdle: (state) => state.newest === undefined,
    save: (state, writer) =>
      oldestFirst(state).map(({ data, time, start, order, at, rank }) =>
        fixedWait
          ? [writer.keep(data), time, start, order]
          : [writer.keep(data), time, start, order, at, rank === deadlines.rank(true)],
      ),
    load(parent, forms, reader): State {
      const state = create(parent)
      for (const [event, time, start, order, given, inclusive] of forms) {
        const at = fixedWait ? time + fixedWait.ms : given!
        if (at === Infinity) continue
        budget.restore(state.unit)
        open(state, reader.take(event), time, start, order, at, fixedWait?.inclusive ?? inclusive!)
      }
      return state
    },
  }
}
