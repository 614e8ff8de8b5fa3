import { asyncScheduler, type OperatorFunction, tap } from 'rxjs'
import { refuse, show } from '../engine/errors.js'
import { describe } from '../engine/operator.js'
import { type Decision, explain } from '../observe/explain.js'
import type { Extent } from './picture.js'
import { record, type Recording, type TimelineOptions } from './timeline.js'

/** The most events, outputs and windows that a diagram takes, of each. */
export const MOST_DRAWN = 500

export interface ObservedWindow extends Extent {
  readonly key: unknown
}

export interface ObservedRun<A> extends Recording<A> {
  readonly windows: readonly ObservedWindow[]
  /** The match that each output was made from, where the rule says. */
  readonly matches: readonly unknown[]
}

export function tooMany(what: string): never {
  refuse(`diagram: there are more than ${MOST_DRAWN} ${what}. Draw a shorter run.`)
}

/** Records a run, and with it the windows and matches that the rule reports. */
export function observeRun<E, A>(
  operator: OperatorFunction<E, A>,
  events: readonly (readonly [number, E])[],
  options: TimelineOptions,
  failure: { readonly error: unknown } | undefined,
): ObservedRun<A> {
  const windows: { id: string; key: unknown; own: Extent; seen: Extent }[] = []
  const matches: unknown[] = []
  let emitted: unknown
  let received = 0
  let isOwnTime = true

  const onDecision = (decision: Decision<E>): void => {
    const { kind, key, time, window, rule } = decision
    if (kind === 'emitted') emitted = decision.match
    if (kind === 'received' && rule === undefined) {
      const isInPlace = ([at, event]: readonly [number, E]): boolean =>
        at === time && event === decision.event
      isOwnTime &&= events.some(isInPlace) || received >= events.length
      received++
    }
    if (!window || !kind.startsWith('window-')) return
    const id = show([rule, key, window.start])
    const now = asyncScheduler.now()
    if (kind === 'window-opened') {
      const own = { start: window.start, end: undefined }
      windows.push({ id, key, own, seen: { start: now, end: undefined } })
      if (windows.length > MOST_DRAWN) tooMany('windows')
      return
    }
    const open = windows.find((other) => other.id === id && other.own.end === undefined)
    if (open) [open.own.end, open.seen.end] = [time, now]
  }

  const description = describe(operator, 'diagram')
  const isPlain = description.hosted && description.inner.length === 0
  const rule = isPlain ? operator : explain(onDecision)(operator)
  const count = tap((output: A) => {
    if (matches.push(emitted ?? output) > MOST_DRAWN) tooMany('outputs')
  })
  const recording = record((source) => source.pipe(rule, count), events, options, failure)
  if (Math.max(windows.length, matches.length) > MOST_DRAWN) throw recording.end?.error
  // Where event time differs from arrival, a window is drawn when the rule opened and closed it.
  const extents = windows.map(({ key, own, seen }) => ({ key, ...(isOwnTime ? own : seen) }))
  return { ...recording, windows: extents, matches }
}
