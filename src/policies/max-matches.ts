import type { Policy } from '../engine/operator.js'
import { toCount } from '../engine/options.js'
import { gate } from './gate.js'

/**
 * Lets out the first `count` matches, and suppresses the rest.
 *
 *     matches           -m-m-m-m-|
 *     maxMatches(2)     -m-m-----|
 *
 * It counts per key or window when it comes before that context, and over all of them after it.
 * Unlike `take`, it does not complete the stream. A `'cleared'` match is not counted, and comes out
 * only if its `'raised'` did. The count keeps a key in memory, until `expireAfter`.
 */
export function maxMatches<E>(count: number): Policy<E> {
  toCount(count, 'maxMatches: the count', 0)
  return gate<E, number>({ name: 'maxMatches', options: count, numbers: { count } }, () => ({
    admits(state): boolean {
      const emitted = state.memory ?? 0
      if (emitted >= count) return false
      if (count < Infinity) state.memory = emitted + 1
      return true
    },
    save: (emitted) => emitted,
    load: (_, emitted: number) => emitted,
  }))
}
