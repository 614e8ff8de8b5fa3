import fc from 'fast-check'
import { detect, monitor, partitionBy } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import type { Result } from '../oracle/evaluate.js'
import type { Event } from '../oracle/rule.js'
import { type Operator, replay } from './engine.js'
import { runs, streams } from './generators.js'
import { line } from './lines.js'

const arrivals = (events: Event[]) => events.map((event) => [event.at, event] as const)
const byKey = (rule: Operator) => partitionBy<Event, string>((e) => e.key)(rule) as Operator

/** Checks a property that returns how many results it compared, and that most cases had some. */
function law<T>(name: string, cases: fc.Arbitrary<T>, count: number, check: (one: T) => number) {
  test(name, { timeout: Infinity }, () => {
    const sizes: number[] = []
    fc.assert(
      fc.property(cases, (one) => void sizes.push(check(one))),
      runs(count),
    )
    expect(sizes.filter((size) => size > 0).length / sizes.length).toBeGreaterThan(0.4)
  })
}

function same(actual: Result[], expected: Result[]): number {
  expect(actual.map(line)).toEqual(expected.map(line))
  return expected.length
}

/** Delays each time by up to `lateness`. Events of one time share a delay, and so stay in order. */
const shuffled = (events: Event[], lateness: number, delays: number[]) => {
  const arrival = ({ at }: Event) => at + (delays[at % delays.length]! % (lateness + 1))
  return events.toSorted((a, b) => arrival(a) - arrival(b) || b.at - a.at)
}

export interface Subjects<T> {
  readonly any: fc.Arbitrary<T>
  /** With no `partitionBy` of their own. */
  readonly unkeyed: fc.Arbitrary<T>
  /** Unkeyed, and with a limit under 100 on how long an event can matter. */
  readonly bounded: fc.Arbitrary<T>
  readonly build: (subject: T) => Operator
}

/** What must hold for every pattern, whatever it matches. */
export function laws<T>(
  { any, unkeyed, bounded, build }: Subjects<T>,
  longest: number,
  count: number,
) {
  const events = streams(6, longest)

  law('event time equals processing time', fc.tuple(any, events), count, ([subject, stream]) => {
    const live = timeline(build(subject), arrivals(stream)).map(([, result]) => result)
    return same(live, replay(build(subject), stream))
  })

  const delays = fc.array(fc.nat(20), { minLength: 5, maxLength: 9 })
  law(
    'a shuffle within lateness changes nothing',
    fc.tuple(any, events, fc.integer({ min: 1, max: 6 }), delays),
    count,
    ([subject, stream, lateness, by]) =>
      same(
        replay(build(subject), shuffled(stream, lateness, by), { lateness }),
        replay(build(subject), stream),
      ),
  )

  law(
    'a partitioned run equals a run per key',
    fc.tuple(unkeyed, events),
    count,
    ([subject, all]) => {
      // A last event of each key brings the separate clocks to the same end.
      const ends = ['x', 'y'].map((key, index) => ({ ...all.at(-1)!, key, id: all.length + index }))
      const stream = [...all, ...ends]
      const together = replay(byKey(build(subject)), stream)
      for (const { key } of ends) {
        const own = stream.filter((e) => e.key === key)
        same(
          together.filter((result) => result.key === key),
          replay(build(subject), own).map((result) => ({ ...result, key })),
        )
      }
      return together.length
    },
  )

  law(
    'nothing is held after the last deadline',
    fc.tuple(bounded, events),
    count,
    ([subject, stream]) => {
      const health = monitor()
      const until = stream.at(-1)!.at + 100
      const rule = detect(byKey(build(subject)), health)
      const results = timeline(rule, arrivals(stream), { until, complete: false })
      expect(health.figures()).toMatchObject({ events: 0, keys: 0, windows: 0, deadlines: 0 })
      return results.length
    },
  )
}
