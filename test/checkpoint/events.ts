import {
  absence,
  checkpoint,
  type CheckpointOptions,
  type CheckpointStore,
  detect,
  eventTime,
  type EventTimeOptions,
  partitionBy,
} from 'rxjs-cep'

export interface Event {
  type: 'a' | 'b' | 'tick'
  at: number
  key: unknown
  extra?: unknown
}

export const a = (at: number, key: unknown = 'k'): Event => ({ type: 'a', at, key })
export const b = (at: number, key: unknown = 'k'): Event => ({ type: 'b', at, key })
export const tick = (at: number): Event => ({ type: 'tick', at, key: 'clock' })
export const times = (matches: readonly { time: number }[]) => matches.map(({ time }) => time)

/** An alarm for each a that has no b of its key within 10. */
export const unanswered = (
  store: CheckpointStore,
  options?: CheckpointOptions,
  clock?: EventTimeOptions<Event>,
) =>
  detect(
    absence<Event, 'a', 'b'>({ after: 'a', missing: 'b', within: 10 }),
    partitionBy((e) => e.key),
    eventTime((e) => e.at, clock),
    checkpoint(store, options),
  )
