import fc from 'fast-check'
import { expect, test } from 'vitest'
import { consume, deferred, detect, eventTime, threshold, tumblingWindow } from 'rxjs-cep'
import { from } from 'rxjs'
import { area } from '../oracle/statistics.js'
import { live, type Reading, reading, replayed, restarted, streams } from './support/patterns.js'

const value = (e: Reading) => e.v
const isOn = (e: Reading) => e.v > 0
const brief = (matches: { state: string; time: number; value: unknown }[]) =>
  matches.map((m) => `${m.state} ${String(m.value)}@${m.time}`)

test('a mean over time crosses between two events, and between two milliseconds', () => {
  const rule = threshold({ aggregate: 'timeAvg', value, over: 10, above: 1, emit: 'changes' })
  // From 20 the mean climbs by 0.4 a millisecond. From 40 it falls from 4 as fast.
  const events = [reading(0, 0), reading(20, 4), reading(40, 0)]
  expect(brief(live(rule, events, 60))).toEqual(['raised 1@22.5', 'cleared 1@47.5'])
})

test('a result that only touches its bound is at least that, but never above it', () => {
  const events = [reading(0, 1), reading(4, 0)]
  const options = { aggregate: 'timeIn', value: isOn, over: 10, emit: 'changes' } as const
  expect(live(threshold({ ...options, above: 4 }), events, 30)).toEqual([])
  expect(brief(live(threshold({ ...options, atLeast: 4 }), events, 30))).toEqual([
    'raised 4@4',
    'cleared 4@10',
  ])
})

test('a reading that stays exactly on the bound raises no alarm by rounding', () => {
  const events = [0, 3, 4, 9, 10, 13, 19, 23].map((at) => reading(at, 8.1))
  const rule = threshold({ aggregate: 'timeAvg', value, over: 7, above: 8.1 })
  expect(live(rule, events, 50)).toEqual([])
})

test('a mean that comes to rest on the bound does not flap', () => {
  // Half of each 6 ms is at 0.1 and half at 0.7, so from 6 on the mean is 0.4.
  const events = Array.from({ length: 40 }, (_, i) => reading(3 * i, i % 2 ? 0.7 : 0.1))
  const options = { aggregate: 'timeAvg', value, over: 6, emit: 'changes' } as const
  expect(replayed(threshold({ ...options, above: 0.4 }), events)).toEqual([])
  expect(brief(replayed(threshold({ ...options, atLeast: 0.4 }), events))).toEqual(['raised 0.4@6'])
})

test('is as exact at present-day times', () => {
  const now = Date.UTC(2026, 0, 1)
  const times: number[] = []
  from([reading(now, 0.1), reading(now + 60_000, 0.7), reading(now + 99_000, 0.7)])
    .pipe(
      detect(
        threshold({ aggregate: 'timeAvg', value, over: '1m', atLeast: 0.3 }),
        eventTime((e) => e.at),
      ),
    )
    .subscribe((m) => times.push(m.time - now))
  expect(times).toEqual([80_000])
})

test('consuming forgets the reading that held', () => {
  const rule = detect(
    threshold({ aggregate: 'timeIn', value: isOn, over: 10, atLeast: 2 }),
    consume('matched'),
  )
  expect(brief(live(rule, [reading(0, 1), reading(9, 1)], 30))).toEqual([
    'raised 2@2',
    'raised 2@11',
  ])
})

test('when has no moment of crossing, so it serves only at a close', () => {
  const rule = threshold({ aggregate: 'timeIn', value: isOn, when: (ms) => ms === 7 })
  expect(() => live(rule, [])).toThrow(/when can't tell the moment.*Write a bound/)
  const final = detect(rule, deferred(), tumblingWindow({ size: 10 }))
  expect(brief(live(final, [reading(3, 1)], 10))).toEqual(['raised 7@10'])
})

const cases = fc.record({
  aggregate: fc.constantFrom('timeAvg', 'timeIn'),
  side: fc.constantFrom('above', 'atLeast', 'below', 'atMost'),
  bound: fc.integer({ min: 0, max: 3 }),
  slack: fc.constantFrom(0, 0, 1),
  over: fc.constantFrom(2, 5, 9, Infinity),
})
type Case = typeof cases extends fc.Arbitrary<infer T> ? T : never

const signOf = (c: Case) => (c.side === 'above' || c.side === 'atLeast' ? 1 : -1)
const build = (c: Case) =>
  threshold<Reading>({
    aggregate: c.aggregate,
    value: c.aggregate === 'timeIn' ? isOn : value,
    over: c.over,
    [c.side]: c.bound,
    clearAt: c.bound - signOf(c) * c.slack,
    emit: 'changes',
  } as never)

/**
 * With these values every crossing is at a multiple of 1/60 ms. So a scan in whole steps of half
 * that sees each such moment, and the open stretch after it, in exact arithmetic.
 */
function scan(c: Case, events: Reading[], end: number) {
  const STEPS = 120
  const sign = signOf(c)
  const found: string[] = []
  const seen: Reading[] = []
  let raised = false
  function evaluate(step: number) {
    if (sign < 0 && c.over < Infinity && step < c.over * STEPS) return
    const isMean = c.aggregate === 'timeAvg'
    if (isMean && seen.length === 0) return
    const start = Math.max(step - c.over * STEPS, seen[0]?.at ?? step)
    const [total, per] = !isMean
      ? [area(seen, start, step, (v) => +(v > 0)), STEPS]
      : step > start
        ? [area(seen, start, step), step - start]
        : [seen.at(-1)!.v, 1]
    const past = sign * (total - c.bound * per)
    const holds: boolean =
      past > 0 || (past === 0 && c.side.startsWith('at')) || (raised && past > -c.slack * per)
    if (holds !== raised) {
      found.push(`${holds ? 'raised' : 'cleared'}@${((step - (step % 2)) / STEPS).toFixed(3)}`)
    }
    raised = holds
  }
  for (let step = 0; step <= end * STEPS + 1; step++) {
    if (seen.length > 0 || (sign < 0 && step >= c.over * STEPS)) evaluate(step)
    for (const event of events.filter((e) => e.at * STEPS === step)) {
      seen.push({ ...event, at: step })
      evaluate(step)
    }
  }
  return found
}

const shortStreams = streams.map((events) => events.slice(0, 8).map((e) => ({ ...e, v: e.v % 4 })))

test('crosses when an exact scan does', () => {
  fc.assert(
    fc.property(cases, shortStreams, (c, events) => {
      const end = (events.at(-1)?.at ?? 0) + 10
      const found = live(build(c), events, end).map((m) => `${m.state}@${m.time.toFixed(3)}`)
      expect(found).toEqual(scan(c, events, end))
    }),
    { seed: 31, numRuns: 400 },
  )
})

test('a restart moves no crossing', () => {
  fc.assert(
    fc.property(cases, streams, fc.nat(30), (c, events, cut) => {
      const end = Math.max(cut, events.at(-1)?.at ?? 0) + 10
      expect(brief(restarted([build(c)], events, cut, end))).toEqual(
        brief(live(build(c), events, end)),
      )
    }),
    { seed: 32, numRuns: 300 },
  )
})
