import fc from 'fast-check'
import { checkpoint, detect, eventTime, inclusive, monitor, partitionBy } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { from, type OperatorFunction } from 'rxjs'

export interface Reading {
  type: string
  at: number
  v: number
  key: string
}

export const reading = (at: number, v = 0, type = 'r', key = 'x'): Reading => ({ type, at, v, key })

/** Readings at the times 0, 1, 2 and so on. */
export const series = (...values: number[]) => values.map((v, at) => reading(at, v))

export const limit = (ms: number, closed: boolean) => (closed ? inclusive(ms) : ms)

/** Short streams with many ties, of the types r and s and the keys x and y. */
export const streams = fc
  .array(
    fc.tuple(
      fc.constantFrom(0, 0, 1, 1, 2, 3, 7),
      fc.integer({ min: -2, max: 4 }),
      fc.constantFrom('r', 'r', 's'),
      fc.constantFrom('x', 'y'),
    ),
    { maxLength: 30, size: 'max' },
  )
  .map((steps) => {
    let at = 0
    return steps.map(([gap, v, type, key]) => reading((at += gap), v, type, key))
  })

/** The outputs on processing time, each event arriving at its `at`. */
export function live<A>(rule: OperatorFunction<Reading, A>, events: Reading[], until?: number) {
  const arrivals = events.map((event) => [event.at, event] as const)
  return timeline(rule, arrivals, until === undefined ? {} : { until }).map(([, output]) => output)
}

/** The outputs on event time, from 0. */
export function replayed<A>(
  rule: OperatorFunction<Reading, A>,
  events: Reading[],
  atEnd: 'discard' | 'expire' = 'discard',
) {
  const outputs: A[] = []
  let failure: { error: unknown } | undefined
  from(events)
    .pipe(eventTime<Reading>((e) => e.at, { start: 0, atEnd })(rule))
    .subscribe({ next: (output) => outputs.push(output), error: (error) => (failure = { error }) })
  if (failure) throw failure.error
  return outputs
}

/** What the rule, partitioned by key, holds at `until`. */
export function heldAt(rule: OperatorFunction<Reading, unknown>, events: Reading[], until: number) {
  const health = monitor()
  timeline(
    detect(
      rule,
      partitionBy((e) => e.key),
      health,
    ),
    events.map((event) => [event.at, event] as const),
    { until, complete: false },
  )
  const { events: held, keys, deadlines } = health.figures()
  return { events: held, keys, deadlines }
}

export const NOTHING = { events: 0, keys: 0, deadlines: 0 }

/** The outputs on processing time of `before`, restarted from a checkpoint at `cut` as `after`. */
export function restarted<A>(
  [before, after = before]: [OperatorFunction<Reading, A>, OperatorFunction<Reading, A>?],
  events: Reading[],
  cut: number,
  until: number,
) {
  let saved: string | undefined
  const store = { name: 'memory', load: () => saved, save: (text: string) => void (saved = text) }
  const arrivals = events.map((event) => [event.at, event] as const)
  const [early, late] = [
    arrivals.filter(([at, { type }]) => at < cut || type === 'tick'),
    arrivals.filter(([at, { type }]) => at >= cut && type !== 'tick'),
  ]
  return [
    ...timeline(detect(before, checkpoint(store)), early, { until: cut, complete: false }),
    ...timeline(detect(after, checkpoint(store)), late, { from: cut, until }),
  ].map(([, output]) => {
    const { id: _, ...match } = output as A & { id: string }
    return match as A
  })
}

/** As `restarted`, for a change of rule. An event that both must ignore brings the clock to `cut` first. */
export const changed: typeof restarted = (rules, events, cut, until) =>
  restarted(rules, [...events, reading(cut, 0, 'tick')], cut, until)
