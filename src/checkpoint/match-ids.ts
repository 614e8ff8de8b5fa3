import { identify } from '../contexts/key.js'
import type { Match, Stamp } from '../engine/match.js'
import { hash } from './hash.js'

/** An output with its id: a match gains the field, and any other value is wrapped. */
export type Identified<A> = A extends Match
  ? A & { readonly id: string }
  : { readonly id: string; readonly value: A }

export function withId(value: unknown, stamp: Stamp, id: string): unknown {
  return value === stamp ? Object.assign(stamp, { id }) : { id, value }
}

/**
 * Names each output by its rule, key, span and moment, and by how many like it came before.
 * Other keys play no part, so the ids are the same however keys are spread over processes.
 */
export class MatchIds {
  /** The outputs of the latest moment, counted by key and span. */
  state = { time: -Infinity, counts: new Map<string, number>() }

  constructor(private readonly fingerprint: string) {}

  next({ key, start, end }: Stamp, time: number): string {
    const { counts } = this.at(time)
    const name = `${start} ${end} ${typeof key} ${String(identify(key))}`
    const ordinal = counts.get(name) ?? 0
    counts.set(name, ordinal + 1)
    return hash(`${this.fingerprint} ${time} ${ordinal} ${name}`)
  }

  /** The state, once the moments before `time` are forgotten. */
  at(time: number): MatchIds['state'] {
    if (time > this.state.time) this.state = { time, counts: new Map() }
    return this.state
  }
}
