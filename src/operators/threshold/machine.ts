import { Deadlines } from '../../engine/deadlines.js'
import type { Span } from '../../engine/duration.js'
import type { Handler } from '../../engine/errors.js'
import type { Machine } from '../../engine/machine.js'
import { fits, type Test } from '../../engine/operand.js'
import { type Port, report } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import type { Alarm, Emit } from '../common/alarm.js'
import { badValue, setInvalidAside } from '../common/invalid.js'
import type { Aggregate } from './aggregates.js'
import * as contents from './contents.js'

export interface MachineOptions {
  readonly of: Test | undefined
  readonly value: ((event: unknown) => unknown) | undefined
  readonly aggregate: Aggregate
  /** The final value of an empty window, if it has one. */
  readonly empty: unknown
  readonly over: Span
  readonly holds: (value: unknown) => boolean
  /** Only with hysteresis: whether a value that doesn't hold also clears the alarm. */
  readonly clears: ((value: unknown) => boolean) | undefined
  /** 1 if high values qualify, -1 if low ones do, and 0 for a predicate. */
  readonly sign: number
  readonly emit: Emit
  readonly onInvalid: Handler<unknown> | undefined
}

interface State extends Scope, contents.Contents {
  readonly began: number
  raised: boolean
  /** Set until one full `over` has gone by, for a lower bound. */
  waiting: boolean
  /** The end of that wait, or else the next time at which events must leave. */
  timer: Timer | undefined
}

export type ThresholdForm = [
  raised: boolean,
  wait: [began: number, order: number] | null,
  entries: [event: number, time: number, order: number][],
  /** How many of the entries are summed from the newest back, which decides how the total is rounded. */
  older: number,
  /** Where only the first event is listed. */
  summary: [count: number, last: number, total: number] | null,
]

/** The machine of `threshold`. Each instance has one timer, however many events it holds. */
export function thresholdMachine(
  port: Port,
  settings: PatternSettings,
  options: MachineOptions,
): Machine<State, ThresholdForm> {
  const { present, budget, trace } = port
  const { of, value, aggregate, empty, over, holds, clears, sign, emit } = options
  const { deferred = false, consume = 'none', collect } = settings
  const slides = over.ms < Infinity
  const listsAll = slides || collect === true
  const waits = slides && sign < 0 && !deferred
  /** Whether what was true at one evaluation matters at the next. */
  const remembers = !deferred && (emit !== 'each' || clears !== undefined)
  const ageingCanRaise = aggregate.grows !== sign
  // A wait begins with the window, not with its first event.
  const reportsWhenEmpty = deferred ? empty !== undefined && holds(empty) : waits

  const deadlines = new Deadlines<State>(port, 'deadline', (state, at) => {
    // The wait ends on a full window: what ages out at that moment is evaluated once it has passed.
    if (state.waiting) state.waiting = false
    else ageOut(state, at, true)
    state.timer = undefined
    evaluate(state, at, false)
  })
  // Where ageing can't change the outcome, events leave at the next arrival or in one sweep.
  const sweeps = new Deadlines<State>(port, 'upkeep', (state, at) => {
    ageOut(state, at, false)
    state.timer = undefined
    watch(state)
  })

  function watch(state: State): void {
    if (!slides || state.waiting) return
    const { timer } = state
    const owner = remembers && (state.raised || ageingCanRaise) ? deadlines : sweeps
    if (state.count === 0) return unwatch(state)
    if (timer?.owner === owner) return
    unwatch(state)
    state.timer =
      owner === deadlines
        ? owner.set(
            state,
            contents.oldestTime(state) + over.ms,
            true,
            undefined,
            contents.oldestOrder(state),
          )
        : owner.set(state, contents.newestTime(state) + over.ms + 1, false, undefined)
  }

  function unwatch(state: State): void {
    ;(state.timer?.owner === sweeps ? sweeps : deadlines).cancel(state.timer)
    state.timer = undefined
  }

  /** Removes the events that age out before `time` and, if `tiesToo`, at it. */
  function ageOut(state: State, time: number, tiesToo: boolean): void {
    while (state.count > 0) {
      const at = contents.oldestTime(state) + over.ms
      if (at > time || (at === time && !tiesToo)) return
      trace?.(state, { kind: 'expired', event: contents.oldestEvent(state), operand: 'of', at })
      contents.removeOldest(state, aggregate)
      budget.release(state.unit)
    }
  }

  /** Whether there is room for an event. Without entries, only a new distinct value needs any. */
  function admit(state: State, event: unknown, part: unknown): boolean {
    if (listsAll) return budget.hold(state.unit, event)
    const counts = state.total as Map<unknown, number> | undefined
    return !aggregate.distinct || counts?.has(part) === true || budget.hold(state.unit, event)
  }

  function heldBy(state: State): number {
    if (listsAll) return state.count
    return aggregate.distinct && state.count > 0
      ? (contents.resultOf(state, aggregate) as number)
      : 0
  }

  function discard(state: State): void {
    budget.release(state.unit, heldBy(state))
    contents.clear(state)
  }

  function alarm(state: State, change: Alarm['state'], result: unknown, time: number): void {
    const ends = { first: contents.oldestEvent(state), last: state.last }
    const events = collect ? { ...ends, all: contents.allEvents(state) } : ends
    const start = state.count > 0 ? contents.oldestTime(state) : time
    report(port, state, events, start, time, { state: change, value: result })
  }

  function evaluate(state: State, time: number, arrived: boolean): void {
    if (state.count === 0 && !aggregate.zero) return watch(state)
    const result = state.count > 0 ? contents.resultOf(state, aggregate) : 0
    const was = state.raised
    const raised = holds(result) || (was && clears !== undefined && !clears(result))
    state.raised = raised && remembers
    if (state.raised !== was || !state.timer || state.count === 0) watch(state)
    if (!raised) {
      if (was && emit === 'changes') alarm(state, 'cleared', result, time)
    } else if (emit === 'each' ? arrived : !was) {
      alarm(state, 'raised', result, time)
      if (consume !== 'none') useUp(state, time)
    }
  }

  function useUp(state: State, time: number): void {
    if (trace) {
      const events = listsAll ? contents.allEvents(state) : [state.last]
      for (const event of events) trace(state, { kind: 'consumed', event, operand: 'of' })
    }
    discard(state)
    evaluate(state, time, false)
  }

  function start(parent: Scope, began: number, waiting: boolean, order?: number): State {
    const state: State = {
      parent,
      unit: parent.unit,
      entries: undefined,
      head: 0,
      count: 0,
      older: 0,
      last: undefined,
      total: undefined,
      began,
      raised: false,
      waiting,
      timer: undefined,
    }
    if (waiting)
      state.timer = deadlines.set(state, began + over.ms, over.inclusive, undefined, order)
    return state
  }

  return {
    reportsWhenEmpty,
    create: (parent, time) => start(parent, time, waits),
    onEvent(state, event, time): void {
      if (of !== undefined && !fits(of, event)) return trace?.(state, { kind: 'unfitted', event })
      const given = value ? value(event) : 0
      const part = aggregate.lift(given)
      if (part === undefined) {
        const problem = `threshold: ${badValue(given, aggregate.wants)}`
        return setInvalidAside(port, state, options.onInvalid, event, problem)
      }
      trace?.(state, { kind: 'fitted', event, operand: 'of' })
      if (slides) ageOut(state, time, !over.inclusive)
      if (!admit(state, event, part)) return
      contents.accumulate(state, aggregate, event, part)
      if (listsAll || state.count === 1) contents.list(state, time, part, deadlines.nextOrder())
      if (deferred) watch(state)
      else if (!state.waiting) evaluate(state, time, true)
    },
    close(state, reason, time): void {
      unwatch(state)
      if (deferred && reason !== 'discard') {
        // A window that the clock ends does not include that moment.
        if (slides) ageOut(state, time, !over.inclusive && present.cause !== 'window')
        const result = state.count > 0 ? contents.resultOf(state, aggregate) : empty
        if (result !== undefined && holds(result)) alarm(state, 'raised', result, time)
      }
      discard(state)
    },
    // A key that has done its wait differs from a new one, which would wait again.
    isIdle: (state) => state.count === 0 && !state.raised && !state.timer && !reportsWhenEmpty,
    save: (state, writer) => [
      state.raised,
      state.waiting ? [state.began, state.timer!.order] : null,
      contents
        .listed(state, listsAll ? state.count : Math.min(state.count, 1))
        .map(([event, time, order]) => [writer.keep(event), time, order]),
      state.older,
      listsAll ? null : [state.count, writer.keep(state.last), writer.keep(state.total)],
    ],
    load(parent, [raised, wait, entries, older, summary], reader): State {
      const state = start(parent, wait?.[0] ?? 0, wait !== null, wait?.[1])
      state.raised = raised
      for (const [index, time, order] of entries) {
        const event = reader.take(index)
        const part = aggregate.lift(value ? value(event) : 0)
        if (part === undefined) continue
        contents.accumulate(state, aggregate, event, part)
        contents.list(state, time, part, order)
        if (state.count === older) contents.turnOver(state, aggregate.concat)
      }
      if (summary) {
        state.count = summary[0]
        state.last = reader.take(summary[1])
        state.total = reader.take(summary[2])
      }
      budget.restore(state.unit, heldBy(state))
      watch(state)
      return state
    },
  }
}
