import fc from 'fast-check'
import { expect, test } from 'vitest'
import { timeline } from 'rxjs-cep/testing'
import { checkpoint, consume, deferred, detect, partitionBy, threshold } from 'rxjs-cep'
import {
  heldAt,
  limit,
  live,
  type Reading,
  reading,
  replayed,
  streams,
} from './support/patterns.js'

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0)
const RESULTS = {
  count: (values: number[]) => values.length,
  sum,
  distinct: (values: number[]) => new Set(values).size,
  avg: (values: number[]) => sum(values) / values.length,
  min: (values: number[]) => Math.min(...values),
  max: (values: number[]) => Math.max(...values),
  stddev: (values: number[]) =>
    Math.sqrt(values.length * sum(values.map((v) => v * v)) - sum(values) ** 2) / values.length,
}
const HOLDS = {
  above: (a: number, b: number) => a > b,
  atLeast: (a: number, b: number) => a >= b,
  below: (a: number, b: number) => a < b,
  atMost: (a: number, b: number) => a <= b,
  when: (a: number, b: number) => a > b,
}

const cases = fc
  .record({
    aggregate: fc.constantFrom(...(Object.keys(RESULTS) as (keyof typeof RESULTS)[])),
    side: fc.constantFrom(...(Object.keys(HOLDS) as (keyof typeof HOLDS)[])),
    bound: fc.integer({ min: -1, max: 3 }),
    slack: fc.constantFrom(undefined, undefined, 0, 1),
    over: fc.constantFrom(1, 2, 3, 5, 9, Infinity),
    closed: fc.boolean(),
    emit: fc.constantFrom('raised', 'changes', 'each'),
    consumes: fc.constantFrom(false, false, true),
  })
  // A deviation is rounded, so it must not sit exactly on its bound.
  .map((c) => (c.aggregate === 'stddev' ? { ...c, bound: c.bound + 0.123_456 } : c))
type Case = typeof cases extends fc.Arbitrary<infer T> ? T : never

const isLower = ({ side }: Case) => side === 'below' || side === 'atMost'
const hasValue = (c: Case, held: Reading[]) =>
  held.length > 0 || ['count', 'sum', 'distinct'].includes(c.aggregate)
const resultOf = (c: Case, held: Reading[]) => RESULTS[c.aggregate](held.map((e) => e.v))
const line = (state: string, time: number, value: number, first?: Reading, last?: Reading) => ({
  state,
  time,
  value: (value + 0).toFixed(9),
  first,
  last,
})

function build(c: Case) {
  const clearAt = c.slack === undefined ? undefined : c.bound + (isLower(c) ? c.slack : -c.slack)
  const condition =
    c.side === 'when'
      ? {
          when: (v: number) => v > c.bound,
          until: clearAt === undefined ? undefined : (v: number) => v <= clearAt,
        }
      : { [c.side]: c.bound, clearAt }
  const options = {
    of: 'r',
    value: (e: Reading) => e.v,
    aggregate: c.aggregate,
    over: limit(c.over, c.closed),
    emit: c.emit,
    ...condition,
  }
  return detect(threshold<Reading>(options as never), consume(c.consumes ? 'matched' : 'none'))
}

/** The rules, read one millisecond at a time, with every value computed afresh. */
function scan(c: Case, events: Reading[], end: number) {
  const found: ReturnType<typeof line>[] = []
  let held: Reading[] = []
  let raised = false
  let ready = !isLower(c) || c.over === Infinity

  function evaluate(time: number, arrived: boolean) {
    if (!ready || !hasValue(c, held)) return
    const value = resultOf(c, held)
    const was = raised
    const inBand =
      c.slack !== undefined && (isLower(c) ? value < c.bound + c.slack : value > c.bound - c.slack)
    raised = HOLDS[c.side](value, c.bound) || (was && inBand)
    if (was && !raised && c.emit === 'changes')
      found.push(line('cleared', time, value, held[0], held.at(-1)))
    if (!raised || (c.emit === 'each' ? !arrived : was)) return
    found.push(line('raised', time, value, held[0], held.at(-1)))
    if (!c.consumes) return
    held = []
    evaluate(time, false)
  }
  function endWait(time: number) {
    if (ready || time !== c.over) return
    ready = true
    evaluate(time, false)
  }

  for (let time = 0; time <= end; time++) {
    const stays = (e: Reading) => e.at + c.over > time
    if (!c.closed) endWait(time)
    for (const event of events.filter((e) => e.at === time && e.type === 'r')) {
      held = [...(c.closed ? held : held.filter(stays)), event]
      evaluate(time, true)
    }
    if (c.closed) endWait(time)
    if (held.every(stays)) continue
    held = held.filter(stays)
    evaluate(time, false)
  }
  return found
}

const lines = (
  matches: {
    state: string
    time: number
    value: number
    events: { first?: Reading; last?: Reading }
  }[],
) => matches.map((m) => line(m.state, m.time, m.value, m.events.first, m.events.last))

test('agrees with a scan, live and in replay', () => {
  fc.assert(
    fc.property(cases, streams, (c, events) => {
      const end = events.at(-1)?.at ?? 0
      const whole = scan(c, events, end + 12)
      expect(lines(replayed(build(c), events))).toEqual(scan(c, events, end))
      expect(lines(replayed(build(c), events, 'expire'))).toEqual(whole)
      expect(lines(live(build(c), events, end + 12))).toEqual(whole)
    }),
    { seed: 4, numRuns: 2000 },
  )
})

test('each key is as a run of its own, and nothing is held at the end', () => {
  fc.assert(
    fc.property(cases, streams, (c, events) => {
      // A lower bound counts its wait from when the key is first known.
      const keys = isLower(c) ? ['x', 'y'] : []
      const matches = replayed(
        detect(
          build(c),
          partitionBy((e) => e.key, { keys }),
        ),
        events,
        'expire',
      )
      for (const key of ['x', 'y']) {
        const own = events.filter((e) => e.key === key)
        expect(lines(matches.filter((m) => m.key === key))).toEqual(
          scan(c, own, (own.at(-1)?.at ?? 0) + 12),
        )
      }
      if (c.over < Infinity)
        expect(heldAt(build(c), events, 300)).toMatchObject({ events: 0, deadlines: 0 })
    }),
    { seed: 5, numRuns: 1000 },
  )
})

test('a restart from a checkpoint changes nothing', () => {
  fc.assert(
    fc.property(cases, streams, fc.nat(20), (c, events, cut) => {
      let saved: string | undefined
      const store = {
        name: 'memory',
        load: () => saved,
        save: (text: string) => void (saved = text),
      }
      const rule = detect(build(c), checkpoint(store))
      const arrivals = events.map((e) => [e.at, e] as const)
      const end = Math.max(cut, events.at(-1)?.at ?? 0) + 12
      const outputs = [
        ...timeline(
          rule,
          arrivals.filter(([at]) => at < cut),
          { until: cut, complete: false },
        ),
        ...timeline(
          rule,
          arrivals.filter(([at]) => at >= cut),
          { from: cut, until: end },
        ),
      ]
      expect(lines(outputs.map(([, match]) => match))).toEqual(scan(c, events, end))
    }),
    { seed: 11, numRuns: 300 },
  )
})

test('deferred, it tests only the final value', () => {
  fc.assert(
    fc.property(cases, streams, (c, events) => {
      const end = events.at(-1)?.at ?? 0
      const held = events.filter(
        (e) => e.type === 'r' && (c.closed ? end - e.at <= c.over : end - e.at < c.over),
      )
      const value = resultOf(c, held)
      const fires = hasValue(c, held) && HOLDS[c.side](value, c.bound)
      for (const atEnd of ['discard', 'expire'] as const) {
        expect(lines(replayed(detect(build(c), deferred()), events, atEnd))).toEqual(
          fires ? [line('raised', end, value, held[0], held.at(-1))] : [],
        )
      }
    }),
    { seed: 6, numRuns: 1000 },
  )
})

test('a Monoid gets its values in order', () => {
  const aggregate = { empty: '', concat: (a: string, b: string) => a + b }
  fc.assert(
    fc.property(streams, fc.integer({ min: 1, max: 20 }), (events, over) => {
      const rule = threshold({
        value: (e: Reading) => `${e.v},`,
        aggregate,
        over,
        when: () => true,
        emit: 'each',
      })
      expect(replayed(rule, events).map((m) => m.value)).toEqual(
        events.map(({ at }, i) =>
          events
            .slice(0, i + 1)
            .filter((e) => at - e.at < over)
            .map((e) => `${e.v},`)
            .join(''),
        ),
      )
    }),
    { seed: 7, numRuns: 300 },
  )
})

test('keys that age out together are evaluated in the order their events came', () => {
  const rule = detect(
    threshold<Reading>({ over: 5, atLeast: 1, emit: 'changes' }),
    partitionBy((e) => e.key),
  )
  const matches = live(rule, [reading(0), reading(3), reading(3, 0, 'r', 'y')], 20)
  expect(matches.slice(2).map((m) => [m.key, m.time])).toEqual([
    ['x', 8],
    ['y', 8],
  ])
})
