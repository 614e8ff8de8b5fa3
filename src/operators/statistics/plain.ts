/**
 * A window is *plain* if it spans a length of time and has only counts, sums, means and extremes, as
 * most do. `threshold` and `rolling` each have a short way for those, with the results of totals.ts.
 */
import type { Port } from '../../engine/port.js'
import type { Aggregate } from './aggregates.js'
import type { Column } from './rows.js'
import type { WindowOptions } from './window.js'

const KINDS: readonly Column['kind'][] = ['sum', 'avg', 'min', 'max']

/** False if the window has another aggregate, or must tell `explain` of each step. */
export function isPlain({ aggregates, over }: WindowOptions, { trace }: Port): boolean {
  const fits = ({ kind, value }: Aggregate): boolean =>
    kind === 'count' ? !value : KINDS.includes(kind)
  return over.ms < Infinity && !trace && aggregates.every(fits)
}

/** 1 for a maximum, -1 for a minimum, and 0 for a sum. A number is quicker to test than a name. */
export function sideOf({ kind }: Aggregate): number {
  return kind === 'max' ? 1 : kind === 'min' ? -1 : 0
}

/** Joins two totals of a column. */
export function join(side: number, earlier: number, later: number): number {
  if (side === 0) return earlier + later
  return side > 0 ? Math.max(earlier, later) : Math.min(earlier, later)
}
