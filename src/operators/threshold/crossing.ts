/** When a time-weighted result, which changes between events, passes its level. */
import { type Level, qualifies } from '../common/level.js'
import { nextTurn, slopeAt, timeAtLevel } from '../statistics/time-weighted.js'
import type { SlidingWindow, Windowed } from '../statistics/window.js'

/** Where a time-weighted result stands, and where it is going. */
export interface Course {
  /** The result, or the level if that is all that rounding has made of the difference. */
  readonly value: number
  readonly holds: boolean
  /** When to look again, and whether only once that time has passed. */
  readonly next: number
  readonly inclusive: boolean
  /** Set if the result then passes this level. If not, it merely changes its course. */
  readonly crosses: number | undefined
}

/** Sums of the same areas in another order differ by less than this share. */
const ROUNDING = 1e-12

/**
 * The course of `result` at `time`, given whether the condition `did` hold until then. Once a
 * crossing `isKnown` to have been dealt with, a result that is just at its level changes nothing.
 */
export function courseOf(
  window: SlidingWindow,
  state: Windowed,
  level: Level,
  time: number,
  did: boolean,
  isKnown: boolean,
): Course | undefined {
  const { layout, over } = window
  const column = layout.columns[0]!
  let value = window.resultOf(state, column, time) as number | undefined
  if (value === undefined) return undefined

  /** When the result is at `mark`, and whether it is moving into the condition or out. */
  function approach(mark: number): [at: number, direction: number] {
    const slope = slopeAt(layout, state, column, time, over.ms, mark)
    const at = slope === 0 ? NaN : timeAtLevel(layout, state, column, time, over.ms, mark, slope)
    return [at, Math.sign(slope) * level.sign]
  }

  let mark = did ? level.clearAt : level.bound
  let [meets, direction] = approach(mark)
  const isAtMark = meets === time || Math.abs(value - mark) < ROUNDING * Math.abs(mark)
  if (isAtMark) value = mark
  const holds = isKnown && isAtMark && direction !== 0 ? did : qualifies(level, value, did)
  if (holds !== did) [meets, direction] = approach((mark = holds ? level.clearAt : level.bound))

  const turn = nextTurn(layout, state, time, over.ms)
  // Where the level itself changes nothing, the result is past it only once that time has passed.
  const inclusive = qualifies(level, mark, holds) === holds
  const at = direction === (holds ? -1 : 1) ? Math.max(meets, time) : Infinity
  return at < turn || (at === turn && !inclusive)
    ? { value, holds, next: at, inclusive, crosses: mark }
    : { value, holds, next: turn, inclusive: false, crosses: undefined }
}
