import { asyncScheduler, defer, type Observable } from 'rxjs'
import { identify } from '../engine/key.js'
import { type Duration, toInstant, toMs } from '../engine/duration.js'
import { refuse, show } from '../engine/errors.js'
import type { Fitting } from '../engine/operand.js'
import { checkOptions, oneOf, toFunction } from '../engine/options.js'
import { Archive, type Entry } from './archive.js'
import { type Period, toBounds } from './period.js'

type TypeOf<E> = E extends { readonly type: infer Type extends string } ? Type : never

/** The events of the asked types, or all if none is asked for. */
type Found<E, Type> = [Type] extends [never] ? E : Fitting<E, Type>

/** The options of `eventStore`. */
export interface EventStoreOptions<E, Key = unknown> {
  readonly timeOf: (event: E) => number | Date
  /** A primitive, a `Date` or an array of those; undefined for an event with no key. */
  readonly keyOf?: (event: E) => Key | undefined
  /** How long to keep events, by `event.type`. */
  readonly retention?: { readonly [Type in TypeOf<NoInfer<E>>]?: Duration }
  /** How long to keep all other events. Default: for ever. */
  readonly defaultRetention?: Duration
}

/** Which stored events are wanted; each field narrows the answer. */
export interface HistoryQuery<Type = string, Key = unknown> extends Period {
  readonly key?: Key
  readonly type?: Type | readonly Type[]
  /** Only what had arrived by this moment, itself included. */
  readonly asOf?: number | Date
  /** By event time with ties in order of appending (the default), or in order of appending. */
  readonly order?: 'time' | 'arrival'
}

/** An append-only history of events. Its functions need no `this`, so `tap(store.append)` works. */
export interface EventStore<E, Key = unknown> {
  /** Stores an event that arrives now, or at `arrivedAt`. False if it is already past retention. */
  readonly append: (event: E, options?: { readonly arrivedAt?: number | Date }) => boolean
  readonly query: <Type extends TypeOf<E> = never>(
    query?: HistoryQuery<Type, Key>,
  ) => Found<E, Type>[]
  /** Emits what `query` finds at the time of subscription, and completes. */
  readonly replay: <Type extends TypeOf<E> = never>(
    query?: HistoryQuery<Type, Key>,
  ) => Observable<Found<E, Type>>
  /** How many events are retained. */
  readonly size: () => number
}

/** Where a store keeps a lasting copy. */
export interface Backing {
  /** Called before the entry is added; if it throws, nothing changes. */
  write(entry: Entry): void
  /** What had expired was freed, and `left` entries remain. */
  swept(left: number): void
}

/** `more` are the caller's own options. */
export function toArchive<E>(options: EventStoreOptions<E>, user: string, more = ''): Archive {
  checkOptions(options, user, `timeOf keyOf retention defaultRetention${more}`)
  const { timeOf, keyOf, retention = {}, defaultRetention = Infinity } = options
  if (typeof retention !== 'object' || retention === null) {
    refuse(
      `${user}: retention is ${show(retention)}. Write one for each type, as in { login: '30d' }, or use defaultRetention.`,
    )
  }
  const fallback = toMs(defaultRetention, `${user}: defaultRetention`)
  const byType = new Map<unknown, number>(
    Object.entries(retention as Record<string, Duration | undefined>).map(
      ([type, kept = fallback]) => [type, toMs(kept, `${user}: the retention of ${show(type)}`)],
    ),
  )
  return new Archive({
    timeOf: toFunction(timeOf, `${user}: timeOf`) as (event: unknown) => unknown,
    keyOf: keyOf && (toFunction(keyOf, `${user}: keyOf`) as (event: unknown) => unknown),
    retentionOf: (type) => byType.get(type) ?? fallback,
  })
}

export function toStore<E, Key>(archive: Archive, backing?: Backing): EventStore<E, Key> {
  function append(event: E, options?: { readonly arrivedAt?: number | Date }): boolean {
    if (options !== undefined) checkOptions(options, 'append', 'arrivedAt')
    const arrivedAt = toInstant(options?.arrivedAt ?? asyncScheduler.now(), 'append: arrivedAt')
    if (archive.isSweepDue()) {
      const left = archive.sweep()
      backing?.swept(left)
    }
    const entry = archive.toEntry(event, arrivedAt)
    if (archive.isExpired(entry)) return false
    backing?.write(entry)
    archive.add(entry)
    return true
  }

  /** Checks a query now, and gives the function that answers it. */
  function prepare(query: HistoryQuery<unknown>, user: string): () => never[] {
    checkOptions(query, user, 'key type from to last asOf order')
    const { type, asOf, order = 'time' } = query
    oneOf(order, `${user}: order`, ['time', 'arrival'])
    const key = identify(query.key)
    // A key that is undefined by mistake would otherwise find the events of every key.
    if ('key' in query && key === undefined) {
      refuse(`${user}: key is ${show(query.key)}. Pass a key, or leave it out for all keys.`)
    }
    if ('key' in query && !archive.hasKeys) refuse(`${user}: the store has no keys. Give it keyOf.`)
    const selection = {
      ...toBounds(query, user),
      key,
      types: type === undefined ? type : [...new Set([type].flat())],
      asOf: asOf === undefined ? Infinity : toInstant(asOf, `${user}: asOf`),
    }
    return () => {
      const entries = archive.select(selection)
      if (order === 'arrival') entries.sort((a, b) => a.order - b.order)
      return entries.map(({ event }) => event as never)
    }
  }

  return {
    append,
    query: (query = {}) => prepare(query, 'query')(),
    replay: (query = {}) => defer(prepare(query, 'replay')),
    size: () => archive.count(),
  }
}
