import { Deadlines } from '../engine/deadlines.js'
import { isOver, type TimeLimit, toSpan } from '../engine/duration.js'
import type { Policy } from '../engine/operator.js'
import type { Timer } from '../engine/scheduler.js'
import { isWithinKey } from '../engine/scope.js'
import { gate, type Gated } from './gate.js'

interface Cooling {
  /** The `time` of the last match let out. */
  readonly since: number
  /** When it was let out, or `since` if that is later. */
  readonly emittedAt: number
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
 * It holds per key or window when it comes before that context, and over all of them after it. The end
 * of an alarm ignores the cooldown, and comes out only if its beginning did. A `'pending'` match comes
 * out if it is due after the cooldown. Keeps a key in memory until its cooldown is over.
 */
export function cooldown<E>(duration: TimeLimit): Policy<E> {
  const span = toSpan(duration, 'cooldown: the duration')
  // An inclusive deadline on the very end must still find the cooldown.
  const keptFor = span.inclusive ? span.ms + 1 : span.ms
  const definition = { name: 'cooldown', options: duration, numbers: { duration: span } }
  return gate<E, Cooling>(definition, (port) => {
    const releases = new Deadlines<Gated<Cooling>>(port, 'upkeep', (state) => {
      state.memory = undefined
    })
    const cool = (
      state: Gated<Cooling>,
      since: number,
      emittedAt: number,
      order?: number,
    ): Cooling => {
      const until = isWithinKey(state) ? emittedAt + keptFor : Infinity
      return { since, emittedAt, release: releases.set(state, until, false, undefined, order) }
    }
    return {
      admits: (memory, time) => !memory || isOver(span, memory.since, time),
      count(state, time): void {
        releases.cancel(state.memory?.release)
        state.memory = cool(state, time, Math.max(time, port.present.time))
      },
      close: (state) => releases.cancel(state.memory?.release),
      save: ({ since, emittedAt, release }) => [since, emittedAt, release?.order ?? 0],
      load: (state, form: [since: number, emittedAt: number, order: number]) =>
        cool(state, ...form),
    }
  })
}
