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
 * Unlike `take`, it does not complete the stream. Of an alarm only `'raised'` matches are counted, and its
 * end comes out only if its beginning did. The count keeps a key in memory, until `expireAfter`.
 */
export function maxMatches<E>(count: number): Policy<E> {
  toCount(count, 'maxMatches: the count', 0)
  return gate<E, number>({ name: 'maxMatches', options: count, numbers: { count } }, () => ({
    admits: (emitted = 0) => emitted < count,
    count(state): void {
      if (count < Infinity) state.memory = (state.memory ?? 0) + 1
    },
    save: (emitted) => emitted,
    load: (_, emitted: number) => emitted,
  }))
}
