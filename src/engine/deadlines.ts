import type { Site } from './machine.js'
import type { Timed } from './time-queue.js'
import type { Scope } from './trace.js'

/** One pending deadline. Instances keep it in their state, to cancel it. */
export interface Timer<Data = unknown> extends Timed {
  readonly owner: Deadlines<Scope, unknown>
  /** Unset once it is met or cancelled. */
  state: Scope | undefined
  readonly data: Data
}

/**
 * What a kind of deadline is for. Only a `'deadline'` is traced. `'upkeep'` merely frees state, so
 * it is not run out at the end. `'window'` ends or begins one. At one instant of one stage, the
 * `'result'` of an upstream window comes first, then all those in order of creation, then
 * `'derived'` events.
 */
export type Role = 'deadline' | 'window' | 'upkeep' | 'result' | 'derived'

/** Added to the rank of a deadline that waits for the clock to pass it. */
export const INCLUSIVE_RANK = 1e6

/** A machine's access to the subscription's one timer queue. Make it while compiling. */
export class Deadlines<State extends Scope, Data = undefined> {
  readonly #site: Site
  readonly #rank: number
  readonly #trace: Site['trace']
  readonly #onDeadline: (state: Scope, at: number, data: unknown) => void

  constructor(
    site: Site,
    readonly role: Role,
    onDeadline: (state: State, at: number, data: Data) => void,
  ) {
    this.#site = site
    this.#rank = site.stage * 3 + (role === 'result' ? 0 : role === 'derived' ? 2 : 1)
    this.#trace = role === 'deadline' ? site.trace : undefined
    this.#onDeadline = onDeadline as (state: Scope, at: number, data: unknown) => void
    if (!site.run.compiled) site.run.owners.push(this)
  }

  /**
   * Sets a deadline. One at `Infinity` never comes, and costs nothing. An `order` taken earlier
   * from `run.order++` gives it the place among ties that it would have had if set then.
   */
  set(
    state: State,
    at: number,
    inclusive: boolean,
    data: Data,
    order: number = this.#site.run.order++,
  ): Timer<Data> | undefined {
    if (at === Infinity) return undefined
    const { run } = this.#site
    const rank = inclusive ? this.#rank + INCLUSIVE_RANK : this.#rank
    const timer: Timer<Data> = { at, rank, order, owner: this, state, data }
    run.schedule(timer)
    this.#trace?.(state, { kind: 'deadline-set', at })
    return timer
  }

  /** Does nothing to a deadline that is already met or cancelled. */
  cancel(timer: Timer | undefined): void {
    if (!timer?.state) return
    this.#trace?.(timer.state, { kind: 'deadline-cancelled', at: timer.at })
    this.#site.run.unschedule(timer)
  }

  /** For the run alone. */
  meet(state: Scope, { at, data }: Timer): void {
    this.#trace?.(state, { kind: 'deadline-met', at })
    this.#onDeadline(state, at, data)
    this.#site.out.settle(state.parent)
  }
}
