import { eventStore, stateOf } from 'rxjs-cep'
import type { Review } from './events.js'

/** A driver's ranking at some time. */
export type RankingOf = (driver: string, time: number) => number

export interface Rankings {
  readonly record: (review: Review) => void
  readonly rankingOf: RankingOf
}

/**
 * Rankings are the state that feeds back: reviews change them, and invitations depend on them. A
 * rule that read the reviews would close a cycle, so they go to a store, and the earlier rules ask it.
 */
export function keepRankings(initial: (driver: string) => number): Rankings {
  const timeOf = (review: Review): number => review.at
  const reviews = eventStore({ timeOf, keyOf: (review) => review.driver })
  return {
    record: reviews.append,
    rankingOf: (driver, time) =>
      stateOf(reviews.query({ key: driver }), {
        kind: 'changes',
        initial: initial(driver),
        timeOf,
        value: (review) => review.change,
      }).at(time)!,
  }
}
