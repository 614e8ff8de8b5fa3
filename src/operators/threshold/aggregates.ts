import type { Monoid } from 'fp-ts/lib/Monoid.js'
import { identify } from '../../engine/key.js'
import { refuse, show } from '../../engine/errors.js'

/** How the values of a window become one. Nothing is ever subtracted, so nothing can drift. */
export interface Aggregate<Part = unknown> {
  /** A value's part in the total; undefined for a value that can't be used. */
  lift(this: void, value: unknown): Part | undefined
  /** What `lift` takes, for messages. */
  readonly wants?: string
  /** Joins an earlier part to a later one; it must be associative. */
  concat?(this: void, earlier: Part, later: Part): Part
  /** Set if the total is the number of different parts. */
  readonly distinct?: boolean
  /** The result for `count` events. Default: the total. */
  finish?(this: void, total: Part, count: number): unknown
  /** Set if an empty window has the value 0; otherwise it is not evaluated. */
  readonly zero?: boolean
  /** 1 if an event's leaving can only lower the result, and -1 if it can only raise it. */
  readonly grows?: number
}

/** A count, a mean, and the sum of squared distances from it, which merge without cancellation. */
interface Spread {
  readonly count: number
  readonly mean: number
  readonly squares: number
}

const finite = (value: unknown): number | undefined =>
  Number.isFinite(value) ? (value as number) : undefined
const known = (value: unknown): unknown => (Number.isNaN(value) ? undefined : value)
const add = (a: number, b: number): number => a + b

function merge(a: Spread, b: Spread): Spread {
  const count = a.count + b.count
  const step = b.mean - a.mean
  return {
    count,
    mean: a.mean + (step * b.count) / count,
    squares: a.squares + b.squares + (step * step * a.count * b.count) / count,
  }
}

const KNOWN = 'anything but undefined or NaN'

const AGGREGATES = {
  count: { lift: known, wants: KNOWN, finish: (_, count) => count, zero: true, grows: 1 },
  sum: { lift: finite, concat: add, zero: true },
  avg: { lift: finite, concat: add, finish: (sum: number, count) => sum / count },
  min: { lift: finite, concat: (a: number, b: number) => Math.min(a, b), grows: -1 },
  max: { lift: finite, concat: (a: number, b: number) => Math.max(a, b), grows: 1 },
  stddev: {
    lift: (value) => (Number.isFinite(value) ? { count: 1, mean: value, squares: 0 } : undefined),
    concat: merge,
    finish: ({ squares }: Spread, count) => Math.sqrt(squares / count),
  },
  distinct: {
    lift: identify,
    wants: 'a primitive, a Date or an array of those',
    distinct: true,
    zero: true,
    grows: 1,
  },
} satisfies Record<string, Aggregate>

export function toAggregate(given: string | Monoid<unknown>): Aggregate {
  if (typeof given === 'string') {
    if (Object.hasOwn(AGGREGATES, given)) return AGGREGATES[given as keyof typeof AGGREGATES]
  } else if (typeof given?.concat === 'function' && 'empty' in given) {
    return { lift: known, wants: KNOWN, concat: (a, b) => given.concat(a, b) }
  }
  const names = Object.keys(AGGREGATES).map(show).join(', ')
  return refuse(`threshold: aggregate is ${show(given)}. Write one of ${names}, or a Monoid.`)
}
