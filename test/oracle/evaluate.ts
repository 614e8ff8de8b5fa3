/**
 * A brute-force reading of the manual, to check the engine against. It cuts the stream into its keys
 * and windows, and in each one lists every candidate afresh for every round. Each rule of a chain is
 * run to its end before the next begins.
 */
import { compare, completionAt, deliveredAt, isBefore, type Moment, withoutTurn } from './moment.js'
import { rounds } from './rounds.js'
import {
  type AndThen,
  type Bound,
  type Event,
  eventsOf,
  isWindow,
  type Rule,
  type Window,
} from './rule.js'
import { type Cut, cut } from './windows.js'

export interface Result {
  readonly events: Bound
  readonly start: number
  readonly end: number
  readonly timedOut?: boolean
  readonly key?: string
  readonly window?: Cut['window']
}

/** The events of one key or window, and how it ends. */
interface Scope {
  readonly events: Event[]
  readonly close: Moment
  /** Completion runs `deferred()` as a close does, but discards the windows inside. */
  readonly ending: 'close' | 'discard' | 'completion'
  /** The place of each window around it among its siblings, outermost first. */
  readonly path: readonly number[]
}

interface Emitted {
  readonly result: Result
  readonly moment: Moment
  /** Whether the close of a window caused it. */
  readonly isResult?: boolean
}

function ofPattern(rule: Rule, { events, close, ending }: Scope): Emitted[] {
  const lists = rule.elements.flatMap((e) => (e.kind === 'many' ? Object.keys(e.operands) : []))
  const emptyLists: Bound = Object.fromEntries(lists.map((name) => [name, []]))
  return rounds(rule, events, close, ending !== 'discard').map(({ bound, moment, timedOut }) => ({
    moment: withoutTurn(moment),
    result: {
      events: { ...emptyLists, ...bound },
      start: Math.min(...eventsOf(bound).map((e) => e.began ?? e.at)),
      end: moment[0],
      ...((rule.emit ?? 'matches') !== 'matches' && { timedOut }),
    },
  }))
}

function byKey(rule: Rule, scope: Scope): Emitted[] {
  return [...new Set(scope.events.map((e) => e.key))].flatMap((key) =>
    run(rule, { ...scope, events: scope.events.filter((e) => e.key === key) }).map((one) => ({
      ...one,
      result: { key, ...one.result },
    })),
  )
}

function byWindow(rule: Rule, kind: Window, outer: Scope): Emitted[] {
  return cut(outer.events, kind, outer.path.length).flatMap(({ events, window, ...own }, place) => {
    const endsItself = own.close && own.close[0] < Infinity && isBefore(own.close, outer.close)
    const close = endsItself ? own.close! : outer.close
    const isDiscarded = endsItself ? own.isDiscarded : outer.ending !== 'close'
    const ending = isDiscarded ? 'discard' : 'close'
    return run(rule, { events, close, ending, path: [...outer.path, place] }).map((one) => {
      const isAtClose = !isBefore(one.moment, close)
      const shown = isAtClose ? { ...window, end: close[0] } : window
      return {
        ...one,
        isResult: one.isResult || isAtClose,
        result: { window: shown, ...one.result },
      }
    })
  })
}

const stagesIn = (rule: Rule): number =>
  rule.contexts.reduce((sum, one) => sum + (one.kind === 'andThen' ? stagesIn(one.next) : 0), 1)

function chained(rule: Rule, { next, derive, occursAt }: AndThen, scope: Scope): Emitted[] {
  const stage = (scope.events[0]?.stage ?? 0) + stagesIn(rule)
  const hasWindows = next.contexts.some(isWindow)
  const arrivals = run(rule, scope).flatMap(({ result, moment: emitted, isResult }, index) => {
    const place = [...scope.path, index]
    const occurs = result.end + (typeof occursAt === 'number' ? occursAt : 0)
    const time = Math.max(occurs, result.end)
    const due = deliveredAt({ emitted, place, time, stage, isResult: !!isResult && hasWindows })
    const isInTime = isBefore(due, scope.close)
    // What is due when the chain closes is handed on before the next rule closes.
    if (!isInTime && (time > scope.close[0] || scope.ending === 'discard')) return []
    const moment: Moment = isInTime ? due : [...scope.close, stage, 0, due]
    const began = occursAt === 'interval' ? result.start : occurs
    return { ...derive(result), at: time, began, stage, moment }
  })
  const events = arrivals.sort((a, b) => compare(a.moment, b.moment)).map((e, id) => ({ ...e, id }))
  return run(next, { ...scope, events, close: [...scope.close, stage, 1] })
}

function run(rule: Rule, scope: Scope): Emitted[] {
  const outermost = rule.contexts.at(-1)
  if (!outermost) return ofPattern(rule, scope)
  const inner = { ...rule, contexts: rule.contexts.slice(0, -1) }
  if (outermost.kind === 'andThen') return chained(inner, outermost, scope)
  const all = isWindow(outermost) ? byWindow(inner, outermost, scope) : byKey(inner, scope)
  return all.sort((a, b) => compare(a.moment, b.moment))
}

/**
 * The results in order, for a source that completes at `completion`, no earlier than its events.
 * `Infinity` stands for `atEnd: 'expire'`, and is the `end` of what only the end of the source decides.
 */
export function evaluate(rule: Rule, events: Event[], completion: number): Result[] {
  const ending = completion === Infinity ? 'close' : 'completion'
  const scope = { events, close: completionAt(completion), ending, path: [] } as const
  return run(rule, scope).map(({ result }) => result)
}
