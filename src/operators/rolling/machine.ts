import { JumpGuard } from '../../contexts/jump-guard.js'
import { Deadlines } from '../../engine/deadlines.js'
import type { Machine } from '../../engine/machine.js'
import type { Stamp } from '../../engine/match.js'
import { fits, type Test, typesOf } from '../../engine/operand.js'
import type { Port } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import { plainStepsOf } from '../statistics/plain.js'
import { type Column, NO_NUMBERS, NO_VALUES } from '../statistics/rows.js'
import { loadWindow, saveWindow, type WindowForm } from '../statistics/saved-window.js'
import { SlidingWindow, type Windowed, type WindowOptions } from '../statistics/window.js'

export interface MachineOptions extends WindowOptions {
  readonly of: Test | undefined
  readonly every: number | undefined
}

interface State extends Windowed {
  /** The next multiple of `every` or, without that, the time at which the oldest event ages out. */
  timer: Timer<IsDue> | undefined
}

/** Whether a deadline emits even if no event ages out. */
type IsDue = boolean

export type RollingForm = [
  window: WindowForm,
  ...tick: [] | [every: number, next: number, order: number],
]

/** The machine of `rolling`. Each instance has one timer, however many events it holds. */
export function rollingMachine(
  port: Port,
  { deferred = false, collect = false }: PatternSettings,
  options: MachineOptions,
): Machine<State, RollingForm> {
  const { present, out, trace } = port
  const { of, over, every } = options
  const followsEvents = every === undefined && !deferred
  const window = new SlidingWindow(port, options, collect, followsEvents)
  const [first, second, third, ...others] = window.layout.columns
  const ages = over.ms < Infinity

  const plain = plainStepsOf(window, port)
  const steps = plain ?? window

  const jumps = new JumpGuard(port, 'repeats')
  const deadlines: Deadlines<State, IsDue> = new Deadlines<State, IsDue>(
    port,
    'deadline',
    (state, _, isDue) => {
      const { time, hasPassed } = present
      const until = every === undefined ? every : jumps.skipTo(deadlines, state, time, every)
      if (until !== undefined) return tick(state, multipleAfter(Math.max(until - every!, time)))
      // A multiple of `every` covers the start of the time before it.
      const hasAged = steps.ageOut(state, time, followsEvents && hasPassed)
      state.timer = undefined
      if (followsEvents) watch(state)
      // A tick that sets another would never let the run end.
      else if (!present.isExpiring) tick(state, multipleAfter(time))
      if (isDue || hasAged) report(state, time)
    },
  )

  // An arrival may push the oldest event out before its timer comes.
  deadlines.postpone = (state, timer) => {
    if (timer.data || state.size === 0 || timer.at >= window.nextExpiry(state)) return false
    deadlines.cancel(timer)
    watch(state)
    return true
  }

  function watch(state: State): void {
    if (!ages || state.size === 0) return
    state.timer = deadlines.set(
      state,
      window.nextExpiry(state),
      true,
      false,
      window.oldestOrder(state),
    )
  }

  function tick(state: State, at: number, order?: number): void {
    state.timer = deadlines.set(state, at, over.inclusive, true, order)
  }

  function multipleAfter(time: number): number {
    const count = Math.floor(time / every!) + 1
    // With a fraction for `every`, rounding can give the same multiple again.
    return count * every! > time ? count * every! : (count + 1) * every!
  }

  /** A multiple that includes its own moment is still to come at that moment. */
  const firstMultiple = (time: number): number =>
    over.inclusive && time % every! === 0 ? time : multipleAfter(time)

  function resultOf(state: State, column: Column, time: number): unknown {
    return plain !== undefined && state.size > 0
      ? plain.resultOf(state, column)
      : window.resultOf(state, column, time)
  }

  /** V8 is quick at a store that always has one name, so the first few statistics have one each. */
  function valueOf(state: State, time: number): object {
    const value: Record<string, unknown> = {}
    value[first!.name] = resultOf(state, first!, time)
    if (second !== undefined) value[second.name] = resultOf(state, second, time)
    if (third !== undefined) value[third.name] = resultOf(state, third, time)
    for (const column of others) value[column.name] = resultOf(state, column, time)
    return value
  }

  function report(state: State, time: number): void {
    const value = valueOf(state, time)
    const events = window.endsOf(state)
    const start = window.startOf(state, time)
    const match: Stamp = { events, start, end: time, time, detectedAt: present.now, value }
    out.emit(state.parent, match, match)
  }

  function blank(parent: Scope): State {
    return {
      parent,
      unit: parent.unit,
      numbers: NO_NUMBERS,
      values: NO_VALUES,
      room: 0,
      head: 0,
      size: 0,
      count: 0,
      older: 0,
      timer: undefined,
    }
  }

  return {
    reportsWhenEmpty: every !== undefined,
    isReusable: every === undefined,
    types: trace || every !== undefined ? undefined : typesOf([of]),
    create(parent, time): State {
      const state = blank(parent)
      if (every !== undefined) tick(state, firstMultiple(time))
      return state
    },
    onEvent(state, event, time): void {
      if (of !== undefined && !fits(of, event)) return trace?.(state, { kind: 'unfitted', event })
      if (!steps.read(state, event)) return
      trace?.(state, { kind: 'fitted', event, operand: 'of' })
      const hasAged = ages && steps.ageOut(state, time, !over.inclusive)
      const isAdded = steps.add(state, event, time, deadlines.nextOrder())
      if (!followsEvents) return
      if (state.timer === undefined) watch(state)
      if (isAdded || hasAged) report(state, time)
    },
    close(state, reason, time): void {
      // The time before a multiple lies within a window that ends on it.
      const isTick = every !== undefined && reason === 'window' && state.timer?.at === time
      deadlines.cancel(state.timer)
      state.timer = undefined
      if (isTick && !over.inclusive) {
        window.ageOut(state, time, false)
        report(state, time)
      } else if (deferred && reason !== 'discard' && !window.isBlank(state)) {
        window.ageOutAtClose(state, time)
        report(state, time)
      }
      window.discard(state)
    },
    isIdle: (state) => state.timer === undefined && window.isBlank(state) && every === undefined,
    inspect: ({ count }) => ({ held: count }),
    save(state, writer): RollingForm {
      const { timer } = state
      const contents = saveWindow(window, state, writer)
      return every !== undefined && timer ? [contents, every, timer.at, timer.order] : [contents]
    },
    load(parent, [contents, savedEvery, next, order], reader): State {
      const state = blank(parent)
      const hasShrunk = loadWindow(window, state, contents, reader, port)
      if (every !== undefined)
        tick(state, every === savedEvery ? next! : firstMultiple(present.now), order)
      else if (followsEvents && hasShrunk)
        state.timer = deadlines.set(state, present.now, false, true)
      else if (followsEvents) watch(state)
      return state
    },
  }
}
