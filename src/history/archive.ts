import { identify } from '../engine/key.js'
import { CepError, show } from '../engine/errors.js'
import { Series } from './series.js'

/** One stored event. */
export interface Entry {
  readonly event: unknown
  readonly time: number
  readonly arrivedAt: number
  /** Its place in the order of appending. */
  readonly order: number
  readonly type: unknown
  /** As `identify` gives it; undefined for an event with no key. */
  readonly key: unknown
}

export interface ArchiveOptions {
  readonly timeOf: (event: unknown) => unknown
  readonly keyOf: ((event: unknown) => unknown) | undefined
  readonly retentionOf: (type: unknown) => number
}

/** Which entries are wanted. The interval is half-open, and `asOf` is inclusive. */
export interface Selection {
  readonly key: unknown
  readonly types: readonly unknown[] | undefined
  readonly from: number
  readonly to: number
  readonly asOf: number
}

/** The expired are swept out once the count has doubled, and this many more have come. */
const SWEEP_SLACK = 1024

/**
 * The index of an event store: for each type and key, a list in order of time. Queries skip what
 * has expired, so it can be swept out in batches.
 */
export class Archive {
  readonly #types = new Map<unknown, Map<unknown, Series<Entry>>>()
  /** What retention counts back from. An event can't move it past its own arrival. */
  #clock = -Infinity
  #appended = 0
  #held = 0
  #sweepAt = SWEEP_SLACK

  constructor(private readonly options: ArchiveOptions) {}

  get hasKeys(): boolean {
    return this.options.keyOf !== undefined
  }

  /** Checks an event, and changes nothing. */
  toEntry(event: unknown, arrivedAt: number): Entry {
    const { timeOf, keyOf } = this.options
    const given = timeOf(event)
    const time = (given instanceof Date ? +given : given) as number
    if (!Number.isFinite(time)) {
      invalid(`the time is ${show(given)}. Return milliseconds or a Date from timeOf`, event)
    }
    const named = keyOf?.(event)
    const key = identify(named)
    if (key === undefined && named !== undefined) {
      invalid(`the key is ${show(named)}. Return a primitive, a Date or an array of those`, event)
    }
    const type = (event as { type?: unknown } | undefined)?.type
    return { event, time, arrivedAt, order: this.#appended, type, key }
  }

  isExpired({ time, type }: Entry): boolean {
    return time + this.options.retentionOf(type) <= this.#clock
  }

  add(entry: Entry): void {
    let keys = this.#types.get(entry.type)
    if (!keys) this.#types.set(entry.type, (keys = new Map()))
    const series = keys.get(entry.key)
    if (series) series.add(entry)
    else keys.set(entry.key, new Series(entry))
    this.#clock = Math.max(this.#clock, Math.min(entry.time, entry.arrivedAt))
    this.#appended++
    this.#held++
  }

  /** In order of time, then of appending. */
  select({ key, types, from, to, asOf }: Selection): Entry[] {
    const found: Entry[] = []
    const isTooOld = (entry: Entry): boolean => entry.time < from || this.isExpired(entry)
    const take = (entry: Entry): void => {
      if (entry.arrivedAt <= asOf) found.push(entry)
    }
    for (const type of types ?? this.#types.keys()) {
      const keys = this.#types.get(type)
      if (!keys) continue
      for (const series of key === undefined ? keys.values() : [keys.get(key)]) {
        series?.visit(isTooOld, to, take)
      }
    }
    return found.sort((a, b) => a.time - b.time || a.order - b.order)
  }

  /** Every entry that has not expired, in order of appending. */
  entries(): Entry[] {
    const all = { key: undefined, types: undefined, from: -Infinity, to: Infinity, asOf: Infinity }
    return this.select(all).sort((a, b) => a.order - b.order)
  }

  /** How many entries have not expired. */
  count(): number {
    let count = this.#held
    for (const keys of this.#types.values()) {
      for (const series of keys.values())
        count -= series.countWhile((entry) => this.isExpired(entry))
    }
    return count
  }

  isSweepDue(): boolean {
    return this.#held >= this.#sweepAt
  }

  /** Frees what has expired, and returns how many entries are left. */
  sweep(): number {
    const isExpired = (entry: Entry): boolean => this.isExpired(entry)
    for (const [type, keys] of this.#types) {
      for (const [key, series] of keys) {
        this.#held -= series.countWhile(isExpired)
        series.dropWhile(isExpired)
        if (series.isEmpty) keys.delete(key)
      }
      if (keys.size === 0) this.#types.delete(type)
    }
    this.#sweepAt = 2 * this.#held + SWEEP_SLACK
    return this.#held
  }
}

function invalid(problem: string, event: unknown): never {
  throw new CepError(
    'invalid',
    `The event store can't take an event: ${problem}. Event: ${show(event)}`,
    event,
  )
}
