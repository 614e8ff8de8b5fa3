import { type Handler, reject } from './errors.js'
import type { Trace } from './trace.js'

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

/** Counts what a rule holds. To give back, subtract: `budget.events -= n`. */
export class Budget {
  events = 0
  keys = 0
  windows = 0
  readonly max: Readonly<Record<Resource, number>>
  readonly #onOverflow: Handler<unknown> | undefined
  readonly #trace: Trace | undefined

  constructor(limits: Limits<unknown> | undefined, trace: Trace | undefined) {
    const { events = 1e6, keys = 1e6, windows = 1e6, steps = 5e6, onOverflow } = limits ?? {}
    this.max = { events, keys, windows, steps }
    this.#onOverflow = onOverflow
    this.#trace = trace
  }

  /** Counts one more held event. With no room it reports the event and returns false. */
  hold(event: unknown): boolean {
    if (this.events >= this.max.events) return this.overflow('events', event)
    this.events++
    return true
  }

  /** As `hold`, for the key or window that `event` needs. */
  add(resource: 'keys' | 'windows', event: unknown): boolean {
    if (this[resource] >= this.max[resource]) return this.overflow(resource, event)
    this[resource]++
    return true
  }

  overflow(resource: Resource, event: unknown): false {
    const message = `The rule went over its limit of ${this.max[resource]} ${resource}. Narrow the rule, raise limits({ ${resource} }), or pass limits({ onOverflow }).`
    this.#trace?.(undefined, { kind: 'overflow', event, message })
    reject(this.#onOverflow, 'overflow', message, event)
    return false
  }
}
