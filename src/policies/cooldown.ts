import { isWithinKey } from '../contexts/key.js'
import { Deadlines, type Timer } from '../engine/deadlines.js'
import { isOver, type TimeLimit, toSpan } from '../engine/duration.js'
import type { Policy } from '../engine/operator.js'
import { gate, type Gated } from './gate.js'

interface Cooling {
  readonly since: number
  /** Frees the key. */
  readonly release: Timer | undefined
}

/**
 * Suppresses the matches that come within `duration` of the last one let out.
 *
 *     matches         -m-m-m---m-
 *     cooldown(4)     -m---m---m-
 *
 * It goes by `match.time`; a match exactly at the end is let out, unless the limit is `inclusive`.
 * It holds per key or window when it comes before that context, and over all of them after it. A
 * `'cleared'` match ignores the cooldown, and comes out only if its `'raised'` did. Keeps a key in
 * memory until its cooldown is over.
 */
export function cooldown<E>(duration: TimeLimit): Policy<E> {
  const span = toSpan(duration, 'cooldown: the duration')
  // An inclusive deadline on the very end must still find the cooldown.
  const keptFor = span.inclusive ? span.ms + 1 : span.ms
  return gate<E, Cooling>('cooldown', duration, (site) => {
    const releases = new Deadlines<Gated<Cooling>>(site, 'upkeep', (state) => {
      state.memory = undefined
    })
    return {
      admits(state, { time }): boolean {
        if (state.memory && !isOver(span, state.memory.since, time)) return false
        releases.cancel(state.memory?.release)
        const until = isWithinKey(state) ? Math.max(time, site.run.time) + keptFor : Infinity
        state.memory = { since: time, release: releases.set(state, until, false, undefined) }
        return true
      },
      close: (state) => releases.cancel(state.memory?.release),
    }
  })
}
