export { eventStore } from './event-store.js'
export type { Period } from './period.js'
export { type Answer, type StateHistory, stateOf, type StateOptions } from './state-of.js'
export type { EventStore, EventStoreOptions, HistoryQuery } from './store.js'
