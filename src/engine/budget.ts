import { type Handler, show } from './errors.js'
import type { Port } from './port.js'
import { rootOf, type Scope, type Unit } from './scope.js'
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
  /** Takes the event that found no room, so that the stream goes on. The key that holds the most gives way first. */
  readonly onOverflow?: Handler<E>
}

export type Resource = 'events' | 'keys' | 'windows' | 'steps'

/** A key, or those of its events that wait for the clock. */
export interface Share extends Unit {
  readonly key: unknown
  readonly parent: Scope & {
    /** Drops all that the share holds. It reports each event or, if it can't list them, calls `report` once with none. */
    giveWay(share: never, report: (event?: unknown) => void): void
  }
}

/** A key that holds less than this part of a limit is no flood. So there are few to choose among. */
const FLOOD = 1 / 1024
/** However low the limit, one or two events are a key's ordinary load. */
const SMALLEST_FLOOD = 3

/** Counts what one rule holds, and each key's share of its events. Only its methods change the counts. */
export class Budget {
  events = 0
  keys = 0
  windows = 0
  readonly max: Readonly<Record<Resource, number>>
  /** The budgets of the rules inside this one, in a network or chain. */
  readonly members: Budget[] = []
  /** Whether the stream goes on at a limit. Only then does it matter which key holds what. */
  readonly hasHandler: boolean
  readonly #onOverflow: Handler<unknown> | undefined
  readonly #port: Reporter & Pick<Port, 'agenda'>
  /** Up to this many events are held with no further thought. */
  private readonly unwatched: number
  /** Every share that may be a flood, with its latest event. */
  readonly #large = new Map<Share, unknown>()
  #sweepAt = 0

  constructor(limits: Limits<unknown> | undefined, port: Reporter & Pick<Port, 'agenda'>) {
    const { events = 1e6, keys = 1e6, windows = 1e6, steps = 5e6, onOverflow } = limits ?? {}
    this.max = { events, keys, windows, steps }
    this.#onOverflow = onOverflow
    this.#port = port
    this.hasHandler = !!(onOverflow ?? port.onSetAside)
    this.unwatched = this.hasHandler ? 0 : events
  }

  /** Counts one more held event. With no room it reports the event and returns false. */
  hold(unit: Unit, event: unknown): boolean {
    if (this.events >= this.unwatched && !this.admits('events', event, unit)) return false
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
    this.#watch(unit)
  }

  /** Whether there is room for one more, which `unit` needs for `event`. If not, it reports the event. */
  admits(resource: 'events' | 'keys' | 'windows', event: unknown, unit?: Unit): boolean {
    if (unit) this.#watch(unit, event)
    return (
      this[resource] < this.max[resource] ||
      (!!unit && this.#makeRoom(resource as 'events', unit)) ||
      this.overflow(resource, event)
    )
  }

  countKeys(change: number): void {
    this.keys += change
  }

  countWindows(change: number): void {
    this.windows += change
  }

  overflow(
    resource: Resource,
    event: unknown,
    message: string = `The rule went over its limit of ${this.max[resource]} ${resource}. Narrow the rule, raise limits({ ${resource} }), or pass limits({ onOverflow }).`,
  ): false {
    setAside(this.#port, undefined, this.#onOverflow, 'overflow', message, event)
    return false
  }

  #isLarge({ events, windows = 0 }: Unit, more: number): boolean {
    return events + more >= this.max.events * FLOOD || windows + more >= this.max.windows * FLOOD
  }

  #watch(unit: Unit, event?: unknown): void {
    const large = this.#large
    if (!this.hasHandler || !unit.parent || !this.#isLarge(unit, 1)) return
    if (large.size > this.#sweepAt) {
      for (const share of large.keys()) if (!this.#isLarge(share, 0)) large.delete(share)
      this.#sweepAt = 2 * large.size + 64
    }
    large.set(unit as Share, event)
  }

  /** Has the share that holds the most give way, if that is more than `unit` will hold. */
  #makeRoom(resource: 'events' | 'windows', unit: Unit): boolean {
    const max = this.max[resource]
    let most = Math.max((unit[resource] ?? 0) + 2, max * FLOOD, SMALLEST_FLOOD)
    let flood: Share | undefined
    for (const share of this.#large.keys()) {
      const count = share[resource] ?? 0
      // A tie goes by the key, so that a restored run chooses the same.
      if (count > most || (count === most && !(flood && show(flood.key) <= show(share.key)))) {
        most = count
        flood = share
      }
    }
    if (!flood) return false
    const { key, parent } = flood
    const message = `The rule went over its limit of ${max} ${resource}, so the key ${show(key)} lost the ${most} that it held.`
    const report = (event: unknown = this.#large.get(flood) ?? { key }): unknown =>
      this.overflow(resource, event, message)
    const giveWay = (): unknown => this[resource] > max && parent.giveWay(flood as never, report)
    const root = rootOf(flood)
    // A machine is in the middle of an event, so this waits as the very next deadline.
    this.#port.agenda.scheduler.schedule({
      at: -Infinity,
      rank: 0,
      order: 0,
      later: undefined,
      owner: {
        role: 'upkeep',
        meet: () => (root.visit ? root.visit(giveWay) : giveWay()),
      },
      state: flood,
      data: undefined,
    })
    return true
  }
}

/** What a rule and the rules inside it hold together. */
export function totalOf(budget: Budget, resource: 'events' | 'keys' | 'windows'): number {
  return budget.members.reduce((sum, member) => sum + totalOf(member, resource), budget[resource])
}
