import { type Span, type TimeLimit, toSpan } from '../../engine/duration.js'
import { refuse } from '../../engine/errors.js'
import { checkOptions, toCount } from '../../engine/options.js'

/** How far back a statistic looks: a length of time, or a number of events. */
export type Over = TimeLimit | { readonly events: number }

/** A parsed `over`. At most one of `ms` and `events` is finite. */
export interface Extent extends Span {
  readonly events: number
}

export function toExtent(over: Over = Infinity, operator: string): Extent {
  if (typeof over === 'object' && over !== null && 'events' in over) {
    checkOptions(over, `${operator}: over`, 'events')
    const events = toCount(over.events, `${operator}: over: events`)
    return { ms: Infinity, inclusive: false, events }
  }
  const { ms, inclusive } = toSpan(over, `${operator}: over`)
  if (ms === 0 && !inclusive) {
    refuse(`${operator}: over is 0, which holds no event. Write a longer time, or inclusive(0).`)
  }
  return { ms, inclusive, events: Infinity }
}

/** Whether events ever leave. If not, a window needs to keep only its totals. */
export const slides = ({ ms, events }: Extent): boolean => ms < Infinity || events < Infinity
