import type { Handler } from './errors.js'
import type { Unit } from './scope.js'
import { type Reporter, setAside } from './set-aside.js'

/** Caps on what one subscription to a rule may hold or do. */
export interface Limits<E> {
  /** Events held, over all keys and windows. Default: 1,000,000. */
  readonly events?: number
  /** Keys held. Default: 1,000,000. */
  readonly keys?: number
  /** Windows open. Default: 1,000,000. */
  readonly windows?: number
  /** Bindings tried, and events listed, in one round of matching. Default: 5,000,000. */
  readonly steps?: number
  /** Takes the event that found no room, so that the stream goes on. */
  readonly onOverflow?: Handler<E>
}

export type Resource = 'events' | 'keys' | 'windows' | 'steps'

/** Counts what one rule holds, and each key's share of its events. Only its methods change the counts. */
export class Budget {
  events = 0
  keys = 0
  windows = 0
  readonly max: Readonly<Record<Resource, number>>
  /** The budgets of the rules inside this one, in a network or chain. */
  readonly members: Budget[] = []
  readonly #onOverflow: Handler<unknown> | undefined
  readonly #reporter: Reporter

  constructor(limits: Limits<unknown> | undefined, reporter: Reporter) {
    const { events = 1e6, keys = 1e6, windows = 1e6, steps = 5e6, onOverflow } = limits ?? {}
    this.max = { events, keys, windows, steps }
    this.#onOverflow = onOverflow
    this.#reporter = reporter
  }

  /** Counts one more held event. With no room it reports the event and returns false. */
  hold(unit: Unit, event: unknown): boolean {
    if (this.events >= this.max.events) return this.overflow('events', event)
    this.events++
    unit.events++
    return true
  }

  release(unit: Unit, count = 1): void {
    this.events -= count
    unit.events -= count
  }

  /** Counts events that were loaded. They are never refused, even if the limit is lower now. */
  restore(unit: Unit, count = 1): void {
    this.release(unit, -count)
  }

  /** Whether there is room for the key or window that `event` needs. If not, it reports the event. */
  admits(resource: 'keys' | 'windows', event: unknown): boolean {
    return this[resource] < this.max[resource] || this.overflow(resource, event)
  }

  countKeys(change: number): void {
    this.keys += change
  }

  countWindows(change: number): void {
    this.windows += change
  }

  overflow(resource: Resource, event: unknown): false {
    const message = `The rule went over its limit of ${this.max[resource]} ${resource}. Narrow the rule, raise limits({ ${resource} }), or pass limits({ onOverflow }).`
    setAside(this.#reporter, undefined, this.#onOverflow, 'overflow', message, event)
    return false
  }
}

/** What a rule and the rules inside it hold together. */
export function totalOf(budget: Budget, resource: 'events' | 'keys' | 'windows'): number {
  return budget.members.reduce((sum, member) => sum + totalOf(member, resource), budget[resource])
}
