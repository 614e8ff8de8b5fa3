import type { Controls } from '../custom/definition.js'

/** The two ends of a series of events. */
export interface Ends<E> {
  readonly first: E
  readonly last: E
  /** Every event of the series; listed only for a rule that records lineage. */
  readonly all?: readonly E[]
}

/** A series of events, of which only the ends are held unless the rule collects them all. */
export interface Stretch {
  readonly start: number
  readonly first: unknown
  last: unknown
  count: number
  readonly all: unknown[] | undefined
}

/** Adds an event to a stretch, or begins one with it. */
export function extend(
  stretch: Stretch | undefined,
  event: unknown,
  pattern: Controls<never>,
): Stretch {
  stretch ??= {
    start: pattern.time,
    first: event,
    last: event,
    count: 0,
    all: pattern.collecting ? [] : undefined,
  }
  stretch.last = event
  stretch.count++
  if (stretch.all && pattern.hold(event)) stretch.all.push(event)
  return stretch
}

/** Gives back what a stretch holds. */
export function drop(stretch: Stretch | undefined, pattern: Controls<never>): void {
  if (stretch?.all) pattern.release(stretch.all.length)
}

export function endsOf({ first, last, all }: Stretch): Ends<unknown> {
  return all ? { first, last, all: [...all] } : { first, last }
}
