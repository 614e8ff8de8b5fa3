import { type EventStore, type EventStoreOptions, toArchive, toStore } from './store.js'

/**
 * Keeps a history of events in memory, to query by key, type and time, or to replay through a rule.
 *
 *     const past = eventStore({
 *       timeOf: (e: BankEvent) => e.at,
 *       keyOf: (e) => e.customer,
 *       retention: { withdrawal: '30d' },
 *     })
 *     events$.pipe(tap(past.append), …)
 *     past.query({ key: 'c7', type: 'withdrawal', last: '30d', to: now })
 *
 * Every call is synchronous, so a rule's predicate may ask it. Retention counts back from the newest
 * event time, which can't run ahead of the arrivals. Holds the events themselves, not copies.
 */
export function eventStore<E, Key = unknown>(
  options: EventStoreOptions<E, Key>,
): EventStore<E, Key> {
  return toStore(toArchive(options, 'eventStore'))
}
