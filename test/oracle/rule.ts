/** The oracle's vocabulary. Nothing in this folder imports from `src`. */

export interface Event {
  readonly type: string
  readonly at: number
  readonly v: number
  readonly key: string
  /** Its place in the whole stream. */
  readonly id: number
}

export type Bound = Record<string, Event | Event[] | undefined>
export type Operand = string | ((event: Event) => boolean)
export type Gap = 'any' | 'nearest' | 'strict'
export type Limit = number | { readonly inclusive: number }

export interface Element {
  readonly kind: 'step' | 'many' | 'all' | 'any' | 'not' | 'notNext'
  readonly operands: Record<string, Operand>
  readonly gap?: Gap
  readonly within?: Limit
  readonly where?: (event: Event, earlier: Bound) => boolean
  /** The `where` of an `all`. */
  readonly whole?: (events: Bound) => boolean
  readonly optional?: boolean
  readonly min?: number
  readonly max?: number
  readonly inner?: Gap
  readonly innerWithin?: Limit
  readonly until?: Operand
  readonly follows?: (event: Event, members: readonly Event[]) => boolean
}

export type Selector = 'first' | 'last' | 'each' | { by: 'highest' | 'lowest'; take: number }

export type Window =
  | { kind: 'tumbling' | 'sliding'; size: number; every: number }
  | { kind: 'count'; size: number }
  | { kind: 'session'; gap: Limit }

export interface Rule {
  /** A conjunction is a single `all`. */
  readonly elements: readonly Element[]
  readonly gap?: Gap
  readonly within?: Limit
  readonly emit?: 'matches' | 'timeouts' | 'both'
  readonly select?: Record<string, Selector>
  readonly consume?: 'matched' | 'none' | 'everything' | string[] | { uses: number }
  readonly deferred?: boolean
  /** Innermost first. */
  readonly contexts: readonly (Window | { kind: 'partition' })[]
}

export const isNegation = ({ kind }: Element) => kind === 'not' || kind === 'notNext'

export const eventsOf = (bound: Bound) => Object.values(bound).flatMap((one) => one ?? [])

/**
 * A place in the order of things: the time; then 0 for a deadline, 1 for an event and 2 for an
 * inclusive deadline; then the event that it is, or that set it.
 */
export type Moment = readonly [time: number, phase: number, cause: number]

export const momentOf = (event: Event): Moment => [event.at, 1, event.id]

export const deadline = (from: Event, limit: Limit = Infinity): Moment =>
  typeof limit === 'number'
    ? [from.at + limit, 0, from.id]
    : [from.at + limit.inclusive, 2, from.id]

/** Compares lists of numbers as a dictionary would. */
export function compare(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((value, index) => value !== b[index])
  return at < 0 ? 0 : a[at]! < b[at]! ? -1 : 1
}

export const isBefore = (a: Moment, b: Moment) => compare(a, b) < 0
