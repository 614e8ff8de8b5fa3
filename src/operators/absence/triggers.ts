import { Deadlines } from '../../engine/deadlines.js'
import type { Handler } from '../../engine/errors.js'
import type { Machine } from '../../engine/machine.js'
import { fits, type Test, typesOf } from '../../engine/operand.js'
import { type Port, report } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import type { AlarmReason, Stage } from '../common/alarm.js'
import type { Standing } from '../../engine/trace.js'
import { setInvalidAside } from '../common/invalid.js'
import { withStage } from '../common/lifecycle.js'
import type { Waits } from '../common/wait.js'

export interface TriggersOptions {
  readonly after: Test
  readonly missing: Test
  readonly waits: Waits
  /** Set by `emit: 'lifecycle'`. */
  readonly tellsLife: boolean
  readonly where: ((missing: unknown, earlier: { after: unknown }) => boolean) | undefined
  readonly onInvalid: Handler<unknown> | undefined
}

/** An open trigger is its own deadline, whose `data` is the event. Those of an instance form a list. */
interface Trigger extends Timer {
  data: unknown
  time: number
  start: number
  older: Trigger | undefined
  newer: Trigger | undefined
  /** Only in a lifecycle: it tells the trigger from others of the same time. */
  ordinal?: number
}

interface State extends Scope {
  newest: Trigger | undefined
}

/** The deadline is a fact where a function gave it, which might give another if asked again, or a match told it. */
export type TriggerForm = [
  event: number,
  time: number,
  start: number,
  order: number,
  ...deadline:
    [] | [at: number, inclusive: boolean, ordinal: number] | [at: number, inclusive: boolean],
]

/** The machine of `absence({ after, missing })`: one deadline for each open trigger. */
export function triggers(
  port: Port,
  { startOf }: PatternSettings,
  options: TriggersOptions,
): Machine<State, TriggerForm[]> {
  const { present, out, budget, trace } = port
  const { after, missing, waits, where, tellsLife } = options
  const fixedWait = waits.fixed
  const deadlines = new Deadlines<State, unknown>(port, 'deadline', (state, _, event, timer) => {
    const trigger = timer as Trigger
    remove(state, trigger)
    if (tellsLife) tell(state, trigger, 'raised')
    else report(port, state, { after: event }, trigger.start, present.time)
  })
  // A changed rule has moved a trigger's deadline, or taken it away.
  const corrections = new Deadlines<State, Trigger>(port, 'deadline', (state, _, trigger) => {
    if (trigger.state === undefined) return
    if (trigger.at < Infinity) return tell(state, trigger, 'pending', trigger.at)
    remove(state, trigger)
    tell(state, trigger, 'cancelled', 'removed')
  })

  function tell(
    { parent }: State,
    { data, time: since, start, ordinal }: Trigger,
    state: Stage['state'],
    detail?: number | AlarmReason,
    time = present.time,
  ): void {
    const match = {
      events: { after: data },
      start,
      end: time,
      time,
      detectedAt: present.now,
      state,
    }
    out.emit(parent, withStage(match, ordinal ? `${since}#${ordinal}` : `${since}`, detail), match)
  }

  function blank(): Trigger {
    return {
      at: 0,
      rank: 0,
      order: 0,
      later: undefined,
      owner: deadlines,
      state: undefined,
      data: undefined,
      time: 0,
      start: 0,
      older: undefined,
      newer: undefined,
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
  ): Trigger {
    const older = state.newest
    // A trigger whose life is told may be referred to after it is over.
    const trigger = ((tellsLife === true ? undefined : deadlines.reuse()) ?? blank()) as Trigger
    trigger.at = at
    trigger.rank = deadlines.rank(inclusive)
    trigger.order = order
    trigger.state = state
    trigger.data = event
    trigger.time = time
    trigger.start = start
    trigger.older = older
    if (older !== undefined) older.newer = trigger
    state.newest = trigger
    deadlines.schedule(trigger)
    return trigger
  }

  function add(state: State, event: unknown, time: number): void {
    trace?.(state, { kind: 'fitted', event, operand: 'after' })
    const span = fixedWait ?? waits.of(event)
    if (typeof span === 'string')
      return setInvalidAside(port, state, options.onInvalid, event, span)
    const at = time + span.ms
    if (at === Infinity) return trace?.(state, { kind: 'released', event, operand: 'after' })
    if (!budget.hold(state.unit, event)) return
    const start = startOf === undefined ? time : startOf(event)
    const trigger = open(state, event, time, start, deadlines.nextOrder(), at, span.inclusive)
    if (!tellsLife) return
    trigger.ordinal = trigger.older?.time === time ? trigger.older.ordinal! + 1 : 0
    tell(state, trigger, 'pending', at)
  }

  function remove(state: State, trigger: Trigger): void {
    const { older, newer } = trigger
    if (older !== undefined) older.newer = newer
    if (newer === undefined) state.newest = older
    else newer.older = older
    trigger.older = trigger.newer = undefined
    if (tellsLife === false) trigger.data = undefined
    deadlines.cancel(trigger)
    budget.release(state.unit)
  }

  function answer(state: State, event: unknown): void {
    trace?.(state, { kind: 'fitted', event, operand: 'missing' })
    let reason: 'unawaited' | 'where' | undefined = state.newest ? 'where' : 'unawaited'
    const answered: Trigger[] | undefined = tellsLife ? [] : undefined
    for (let trigger = state.newest, older; trigger !== undefined; trigger = older) {
      older = trigger.older
      if (where !== undefined && !where(event, { after: trigger.data })) continue
      trace?.(state, { kind: 'negated', event: trigger.data, operand: 'after', by: event })
      remove(state, trigger)
      answered?.push(trigger)
      reason = undefined
    }
    while (answered?.length) tell(state, answered.pop()!, 'cancelled', 'recovered')
    if (reason !== undefined) trace?.(state, { kind: 'unused', event, operand: 'missing', reason })
  }

  function onEvent(state: State, event: unknown, time: number): void {
    // An event that fits both answers the earlier triggers, but not itself.
    const answers = fits(missing, event)
    if (answers) answer(state, event)
    if (fits(after, event)) add(state, event, time)
    else if (!answers) trace?.(state, { kind: 'unfitted', event })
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
    onEvent,
    close(state, _, time, loss): void {
      for (const trigger of oldestFirst(state)) {
        trace?.(state, { kind: 'released', event: trigger.data, operand: 'after' })
        remove(state, trigger)
        if (tellsLife && loss) tell(state, trigger, 'cancelled', loss, time)
      }
    },
    isIdle: (state) => state.newest === undefined,
    inspect(state): Standing {
      const open = oldestFirst(state)
      const due = open.reduce((soonest, { at }) => Math.min(soonest, at), Infinity)
      return { held: open.length, since: open[0]?.time, due: due < Infinity ? due : undefined }
    },
    save: (state, writer) =>
      oldestFirst(state).flatMap(
        ({ data, time, start, order, at, rank, ordinal }): TriggerForm[] => {
          const facts = [writer.keep(data), time, start, order] as const
          const inclusive = rank === deadlines.rank(true)
          if (ordinal !== undefined)
            return at < Infinity ? [[...facts, at, inclusive, ordinal]] : []
          return [fixedWait ? [...facts] : [...facts, at, inclusive]]
        },
      ),
    load(parent, forms, reader): State {
      const state = create(parent)
      for (const [kept, time, start, order, given, inclusive, ordinal] of forms) {
        const at = fixedWait ? time + fixedWait.ms : given!
        if (at === Infinity && !tellsLife) continue
        budget.restore(state.unit)
        const event = reader.take(kept)
        const trigger = open(
          state,
          event,
          time,
          start,
          order,
          at,
          fixedWait?.inclusive ?? inclusive!,
        )
        if (!tellsLife) continue
        trigger.ordinal = ordinal!
        if (at !== given && at > present.now) corrections.set(state, present.now, false, trigger)
      }
      return state
    },
  }
}
