import { type Duration, toInstant, toMs } from '../engine/duration.js'
import { refuse } from '../engine/errors.js'

/** A stretch of time that includes `from` and excludes `to`. A missing end is open. */
export interface Period {
  readonly from?: number | Date
  readonly to?: number | Date
  /** Instead of `from`: the period is this long, and ends at `to`. */
  readonly last?: Duration
}

export function toBounds({ from, to, last }: Period, user: string): { from: number; to: number } {
  const end = to === undefined ? Infinity : toInstant(to, `${user}: to`)
  if (last !== undefined) {
    if (to === undefined || from !== undefined) {
      refuse(`${user}: last counts back from to. Write { last, to }, without from.`)
    }
    return { from: end - toMs(last, `${user}: last`), to: end }
  }
  const start = from === undefined ? -Infinity : toInstant(from, `${user}: from`)
  if (start > end) refuse(`${user}: from (${start}) is after to (${end}). Swap them.`)
  return { from: start, to: end }
}
