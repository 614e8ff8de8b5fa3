import { asyncScheduler, type OperatorFunction, tap } from 'rxjs'
import { refuse, show } from '../engine/errors.js'
import { isHosted } from '../engine/hosted.js'
import { describe } from '../engine/operator.js'
import { type Decision, explain } from '../observe/explain.js'
import type { Extent } from './picture.js'
import { record, type Recording, type TimelineOptions } from './timeline.js'

/** The most events, outputs and windows that a diagram takes, of each. */
export const MOST_DRAWN = 500

export interface ObservedWindow extends Extent {
  /** The key, category or rule that it belongs to. */
  readonly name: unknown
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
  const windows: { id: string; name: unknown; own: Extent; seen: Extent }[] = []
  const matches: unknown[] = []
  const arrivals = new Set(events.map(([time]) => time))
  let emitted: unknown
  let isOwnTime = true
  let isTooMany = false

  const onDecision = (decision: Decision<E>): void => {
    const { kind, key, category, time, window, rule } = decision
    if (kind === 'emitted') emitted = decision.match
    if (kind === 'received' && rule === undefined) isOwnTime &&= arrivals.has(time)
    if (!window || !kind.startsWith('window-')) return
    const id = show([window.start, rule, category, key])
    const now = asyncScheduler.now()
    const open = windows.find((other) => other.id === id && other.seen.end === undefined)
    if (kind !== 'window-opened') {
      if (open) [open.own.end, open.seen.end] = [time, now]
    } else if (!open || window.end === undefined) {
      // A time window is let go while it is idle, so it may open twice and never be seen to close.
      const own = { start: window.start, end: window.end }
      const seen = { start: now, end: undefined }
      isTooMany ||= windows.push({ id, name: key ?? category ?? rule, own, seen }) > MOST_DRAWN
      if (isTooMany) tooMany('windows')
    }
  }

  const description = describe(operator, 'diagram')
  const isPlain = isHosted(description) && description.inner.length === 0
  const rule = isPlain ? operator : explain<E>(onDecision)(operator)
  const count = tap((output: A) => {
    isTooMany ||= matches.push(emitted ?? output) > MOST_DRAWN
    if (isTooMany) tooMany('outputs')
  })
  const recording = record((source) => source.pipe(rule, count), events, options, failure)
  if (isTooMany) throw recording.end?.error
  // Where event time differs from arrival, a window is drawn when the rule opened and closed it.
  const extents = windows.map(({ name, own, seen }) => ({ name, ...(isOwnTime ? own : seen) }))
  return { ...recording, windows: extents, matches }
}
