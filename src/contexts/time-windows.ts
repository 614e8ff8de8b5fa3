import { Deadlines, type Timer } from '../engine/deadlines.js'
import type { Description } from '../engine/description.js'
import type { Machine, Site } from '../engine/machine.js'
import type { Context } from '../engine/operator.js'
import { isWithinKey } from './key.js'
import { type TimeWindow, windowContext, Windows, type WindowsState } from './windows.js'

/** Windows that the clock alone decides. Each starts and ends later than the one before. */
export interface Schedule {
  /** The usual time from one start to the next; `Infinity` if there is no next. */
  readonly period: number
  /** The first window that ends after `time`. */
  endingAfter(time: number): TimeWindow | undefined
}

interface State extends WindowsState {
  /** The first window not yet opened. It may be long past, if nothing needed it. */
  upcoming: TimeWindow | undefined
  /** Opens `upcoming` on time; only for a rule that reports on empty windows. */
  opening: Timer | undefined
}

export function timeWindows<E>(
  name: string,
  options: unknown,
  schedule: Schedule,
): Context<E, { readonly window: TimeWindow }> {
  return windowContext(name, options, (site, rule) => compile(site, rule, schedule))
}

/** Opens each window when it starts if the rule can report on an empty one, else at its first event. */
function compile(site: Site, rule: Description, schedule: Schedule): Machine<State> {
  const { run, budget } = site
  const { period } = schedule
  const windows = new Windows(site, rule, { settle: (state) => releaseIfIdle(state as State) })
  const { inner } = windows
  const { reportsWhenEmpty } = inner

  const openings = new Deadlines<State>(site, 'window', (state, at) => {
    state.opening = undefined
    if (run.expiring && period < Infinity) return
    const backlog =
      Math.floor((run.now - at) / period) * (isWithinKey(state) ? budget.keys || 1 : 1)
    if (backlog > budget.max.windows) {
      budget.overflow('windows', { start: at, end: run.now })
      state.opening = openings.set(state, run.now, false, undefined)
    } else openOnTime(state, at, at)
  })

  /** The result of an upstream window arrives at that window's end, but belongs to its last instant. */
  function instantOf(time: number): number {
    if (run.current?.owner.role !== 'result') return time
    return time - (Math.abs(time) * Number.EPSILON || Number.MIN_VALUE)
  }

  /** Opens the windows that hold `instant`, as far as there is room. */
  function cover(state: State, instant: number, time: number, event?: unknown): void {
    let next = state.upcoming
    if (next && next.end <= instant) next = schedule.endingAfter(instant)
    while (next && next.start <= instant) {
      if (!windows.open(state, next, time, event ?? next, next.end)) break
      next = schedule.endingAfter(next.end)
    }
    state.upcoming = next
  }

  function openOnTime(state: State, instant: number, time: number): void {
    cover(state, instant, time)
    if (!state.upcoming) return
    const { start } = state.upcoming
    // A start that has passed found no room, and is tried again.
    state.opening = openings.set(state, start > instant ? start : time + period, false, undefined)
  }

  /** Windows that hold nothing must not keep a key. */
  function releaseIfIdle(state: State): void {
    if (reportsWhenEmpty || state.frames.length === 0) return
    for (const frame of state.frames) if (!inner.isIdle(frame.inner)) return
    if (!isWithinKey(state)) return
    state.upcoming = state.frames[0]!.window as TimeWindow
    windows.release(state)
  }

  return {
    reportsWhenEmpty,
    create(parent, time): State {
      const instant = instantOf(time)
      const upcoming = schedule.endingAfter(instant)
      const state: State = { parent, frames: [], upcoming, opening: undefined }
      if (reportsWhenEmpty) openOnTime(state, instant, time)
      return state
    },
    onEvent(state, event, time): void {
      cover(state, instantOf(time), time, event)
      for (const frame of state.frames) frame.count++
      windows.deliver(state, event, time)
      releaseIfIdle(state)
    },
    close(state, reason, time): void {
      openings.cancel(state.opening)
      // Cut off as it starts, an empty window covers no time, and has nothing to report.
      const last = state.frames.at(-1)
      if (last?.count === 0 && last.window.start === time) windows.close(last, 'discard', time)
      windows.closeAll(state, reason, time)
    },
    isIdle: (state) => state.frames.length === 0 && !state.opening,
  }
}
