/**
 * Most patterns are *plain*: single events, with no condition on one another, decided as the last
 * one comes. They need no search, and so get a leaner layout: a linked list for each operand, of
 * records that are also their own deadlines.
 */
import { Deadlines } from '../../engine/deadlines.js'
import type { Machine } from '../../engine/machine.js'
import { type Port, report } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import type { CompiledPattern } from '../plan.js'
import { FIRST_SWEEP } from '../queue.js'
import { type MatcherForm, type SlotForm, toForm } from '../saved-form.js'

/** One event in one operand's list. Its `data` is the event. */
export interface Held extends Timer {
  data: unknown
  /** Counts the events of the instance, wanted or not, so that adjacency can be told. */
  readonly seq: number
  readonly time: number
  /** The index of its operand. */
  readonly part: number
  /** The next step can come no later than this `seq`. 0 means no limit, since V8 stores Infinity as a heap number. */
  nextBy: number
  /** For the oldest of a list, this is the newest. It is unset once the record is removed. */
  previous: Held | undefined
  next: Held | undefined
  /** Leads round the records of the same event, if it is in several lists. */
  copy: Held | undefined
  /** A cache: the first event after it in the next step's list. */
  successor: Held | undefined
}

export interface State extends Scope {
  /** The `seq` of the latest event. */
  seq: number
  /** How many records the lists hold. */
  size: number
  /** The size above which to look for records that can no longer match. */
  sweepAt: number
  /** The oldest record of each list. */
  readonly oldest: (Held | undefined)[]
}

/** What a plain machine adds to its lists. */
export type PlainMachine = (
  port: Port,
  settings: PatternSettings,
  pattern: CompiledPattern,
) => Machine<State, MatcherForm> | undefined

export function isPlain(port: Port, settings: PatternSettings, pattern: CompiledPattern): boolean {
  const { elements, parts, guards, trailing, deferred, conditional, emit } = pattern
  return (
    !(port.trace || settings.startOf || trailing || deferred || conditional) &&
    emit === 'matches' &&
    !(settings.consume as { uses?: number } | undefined)?.uses &&
    parts.every(({ selector }) => typeof selector === 'string') &&
    guards.every(({ marks }) => marks) &&
    elements.every(({ min, within }) => min === 1 && within.ms === Infinity)
  )
}

/** Takes events into the lists and out of them, keeping the budget and the deadlines right. */
export class Lists {
  readonly #port: Port
  readonly #pattern: CompiledPattern
  readonly #expiries: Deadlines<State, unknown>
  /** For each operand, how long its events last. Only those that can begin a match expire. */
  readonly #lifetimes: (number | undefined)[]
  readonly #rank: number
  readonly #names: string[]

  constructor(port: Port, pattern: CompiledPattern, onExpiry?: (state: State) => void) {
    const { ms, inclusive } = pattern.within
    this.#port = port
    this.#pattern = pattern
    this.#expiries = new Deadlines(port, 'upkeep', (state, _at, _event, timer) => {
      this.removeEvent(state, timer as Held)
      onExpiry?.(state)
    })
    this.#lifetimes = pattern.parts.map(({ stage }) =>
      stage.leading && ms < Infinity ? ms : undefined,
    )
    this.#names = pattern.parts.map(({ name }) => name)
    this.#rank = this.#expiries.rank(inclusive)
  }

  /** Lists an event that the budget has counted. `other` is a record that it has in another list. */
  add(
    state: State,
    part: number,
    event: unknown,
    seq: number,
    time: number,
    other: Held | undefined,
    order?: number,
  ): Held {
    const expiries = this.#expiries
    const lifetime = this.#lifetimes[part]
    const oldest = state.oldest[part]
    const held: Held = {
      at: lifetime === undefined ? 0 : time + lifetime,
      rank: this.#rank,
      order: order ?? expiries.nextOrder(),
      later: undefined,
      owner: expiries,
      state: lifetime === undefined ? undefined : state,
      data: event,
      seq,
      time,
      part,
      nextBy: 0,
      previous: oldest?.previous,
      next: undefined,
      copy: other && (other.copy ?? other),
      successor: undefined,
    }
    if (other !== undefined) other.copy = held
    if (oldest === undefined) state.oldest[part] = held.previous = held
    else oldest.previous = oldest.previous!.next = held
    state.size++
    if (lifetime !== undefined) expiries.schedule(held)
    return held
  }

  remove(state: State, held: Held): void {
    const { previous, next, copy } = held
    if (previous === undefined) return
    const oldest = state.oldest[held.part]!
    ;(next ?? oldest).previous = previous
    if (held === oldest) state.oldest[held.part] = next
    else previous.next = next
    held.previous = held.next = held.copy = held.successor = held.data = undefined
    // An empty instance may be used again, and must then act as a new one would.
    if (--state.size === 0) state.sweepAt = FIRST_SWEEP
    this.#expiries.cancel(held)
    if (copy === undefined) return this.#port.budget.release(state.unit)
    let last = copy
    while (last.copy !== held) last = last.copy!
    last.copy = last === copy ? undefined : copy
  }

  /** Takes an event from every list. */
  removeEvent(state: State, held: Held): void {
    while (held.copy !== undefined) this.remove(state, held.copy)
    this.remove(state, held)
  }

  clear(state: State): void {
    for (const held of all(state)) this.remove(state, held)
  }

  /** Emits the match whose records begin at `offset`, one for each operand. `event` fills a gap among them. */
  report(
    state: State,
    bound: readonly (Held | undefined)[],
    offset: number,
    event: unknown,
    time: number,
  ): void {
    const names = this.#names
    const events: Record<string, unknown> = {}
    let start = time
    for (let index = 0; index < names.length; index++) {
      const held = bound[offset + index]
      const value = held === undefined ? event : held.data
      // V8 is quick at a store that always meets the same name, so the first steps each have their own.
      if (index === 0) events[names[0]!] = value
      else if (index === 1) events[names[1]!] = value
      else events[names[index]!] = value
      if (held !== undefined && held.time < start) start = held.time
    }
    report(this.#port, state, events, start, time)
  }

  /** The whole machine, given its way of handling an event. */
  machine(onEvent: Machine<State>['onEvent']): Machine<State, MatcherForm> {
    const { parts, types } = this.#pattern
    const create = (parent: Scope): State => ({
      parent,
      unit: parent.unit,
      seq: 0,
      size: 0,
      sweepAt: FIRST_SWEEP,
      oldest: parts.map(() => undefined),
    })
    return {
      reportsWhenEmpty: false,
      isReusable: true,
      types,
      create,
      onEvent,
      close: (state) => this.clear(state),
      isIdle: (state) => state.size === 0,
      save: (state, writer) =>
        toForm(
          state.seq,
          all(state).map((one): SlotForm => [
            writer.keep(one.data),
            one.seq,
            one.time,
            one.part,
            one.nextBy,
            one.order,
          ]),
        ),
      load: (parent, [latest, ...slots], reader) => {
        const state = create(parent)
        let held: Held | undefined
        for (const [event, seq, time, part, nextBy, order] of slots) {
          const other = held?.seq === seq ? held : undefined
          if (!other) this.#port.budget.restore(state.unit)
          held = this.add(state, part, reader.take(event), seq, time, other, order)
          held.nextBy = nextBy
        }
        state.seq = latest
        return state
      },
    }
  }
}

export function all(state: State): Held[] {
  const records: Held[] = []
  for (let held of state.oldest) for (; held; held = held.next) records.push(held)
  return records
}
