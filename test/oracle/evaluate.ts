/**
 * A brute-force reading of docs/semantics.md, to check the engine against. It cuts the stream into
 * its keys and windows, and in each one lists every candidate afresh for every round.
 */
import { rounds } from './rounds.js'
import {
  type Bound,
  compare,
  deadline,
  type Event,
  eventsOf,
  isBefore,
  type Moment,
  momentOf,
  type Rule,
} from './rule.js'

export interface Result {
  readonly events: Bound
  readonly start: number
  readonly end: number
  readonly timedOut?: boolean
  readonly key?: string
  readonly window?: { readonly start: number }
}

interface Instance {
  readonly events: Event[]
  /** Unset if nothing but the end of the source closes it. */
  readonly close?: Moment
  readonly key?: string
  readonly window?: { start: number }
}

function split(outer: Instance, context: Rule['contexts'][number]): Instance[] {
  const { events } = outer
  const window = (inside: Event[], start: number, close: Moment): Instance => ({
    ...outer,
    events: inside,
    window: { start },
    close,
  })
  if (context.kind === 'partition') {
    const keys = [...new Set(events.map((e) => e.key))]
    return keys.map((key) => ({ ...outer, key, events: events.filter((e) => e.key === key) }))
  }
  const parts: Instance[] = []
  if (context.kind === 'count') {
    for (let index = 0; index < events.length; index += context.size) {
      const inside = events.slice(index, index + context.size)
      const last = inside[context.size - 1]
      parts.push(window(inside, inside[0]!.at, last ? momentOf(last) : [Infinity, 0, 0]))
    }
  } else if (context.kind === 'session') {
    for (const e of events) {
      const open = parts.at(-1)
      const before = open && isBefore(momentOf(e), open.close!) ? parts.pop()!.events : []
      parts.push(window([...before, e], (before[0] ?? e).at, deadline(e, context.gap)))
    }
  } else {
    const { size, every } = context
    for (let start = -size * every; start <= (events.at(-1)?.at ?? 0); start += every) {
      const inside = events.filter((e) => e.at >= start && e.at < start + size)
      parts.push(window(inside, start, [start + size, 0, -1]))
    }
  }
  return parts
}

/** The results in order, for a source that completes at `completion`, no earlier than its events. */
export function evaluate(rule: Rule, events: Event[], completion: number): Result[] {
  const over: Moment = [completion, 3, 0]
  const lists = rule.elements.flatMap((e) => (e.kind === 'many' ? Object.keys(e.operands) : []))
  const emptyLists: Bound = Object.fromEntries(lists.map((name) => [name, []]))
  return rule.contexts
    .reduceRight<Instance[]>((all, context) => all.flatMap((i) => split(i, context)), [{ events }])
    .flatMap(({ events: own, close, ...annotations }) => {
      const closes = close !== undefined && close[0] < Infinity && isBefore(close, over)
      return rounds(rule, own, closes ? close : over, closes || !close).map((found) => ({
        ...found,
        annotations,
      }))
    })
    .sort((a, b) => compare(a.moment, b.moment))
    .map(({ bound, moment, timedOut, annotations }) => ({
      events: { ...emptyLists, ...bound },
      start: Math.min(...eventsOf(bound).map((e) => e.at)),
      end: moment[0],
      ...((rule.emit ?? 'matches') !== 'matches' && { timedOut }),
      ...annotations,
    }))
}
