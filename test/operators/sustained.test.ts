import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { checkpoint, detect, inclusive, sustained } from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'
import {
  heldAt,
  limit,
  live,
  NOTHING,
  type Reading,
  reading,
  replayed,
  series,
  streams,
} from './support/patterns.js'

const value = (e: Reading) => e.v
const changes = (matches: { state: string; time: number }[]) =>
  matches.map((m) => `${m.state}@${m.time}`)

test('fires once per episode, with no further event', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-h-l-h-h-----h-l-h-|')
    expectObservable(source.pipe(sustained({ when: 'h', for: 5 }))).toBe('----------m--------|', {
      m: { events: { first: 'h@5', last: 'h@7' }, start: 5, end: 10, state: 'raised' },
    })
    expectSubscriptions(source.subscriptions).toBe('^------------------!')
  })
})

test('a reading on the deadline is too late, unless the limit is inclusive', () => {
  marbles(({ hot, expectObservable }) => {
    const source = hot('-h----l-|')
    expectObservable(source.pipe(sustained({ when: 'h', for: 5 }))).toBe('------m-|')
    expectObservable(source.pipe(sustained({ when: 'h', for: inclusive(5) }))).toBe('--------|')
  })
})

test('only until ends an episode, before or after it fired', () => {
  marbles(({ hot, expectObservable }) => {
    const output = hot('h-x--x-l-h-l----|').pipe(
      sustained({ when: 'h', until: 'l', for: 3, emit: 'changes' }),
    )
    expectObservable(output).toBe('---r---c--------|', {
      r: { state: 'raised' },
      c: { state: 'cleared', start: 0, events: { first: 'h@0', last: 'l@7' } },
    })
  })
})

test('a separate clear level gives one raise and one clear', () => {
  const rule = sustained<Reading>({ value, above: 100, clearAt: 90, for: 0, emit: 'changes' })
  expect(changes(live(rule, series(101, 99, 101, 89)))).toEqual(['raised@0', 'cleared@3'])
})

describe('an unknown reading', () => {
  test.each([{ below: 10 }, { when: (e: Reading) => e.v < 10 }])(
    'is neither true nor false: %j',
    (condition) => {
      const invalid: Reading[] = []
      const rule = sustained<Reading>({
        value,
        ...condition,
        for: 3,
        emit: 'changes',
        onInvalid: (e) => invalid.push(e),
      })
      expect(changes(live(rule, series(5, NaN, 5), 9))).toEqual(['raised@3'])
      expect(invalid).toEqual([reading(1, NaN)])
    },
  )

  test('fails the stream without onInvalid, also as a bare number', () => {
    const rule = sustained<number>({ when: (n) => n < 10, for: 3 })
    expect(() => timeline(rule, [[0, NaN]])).toThrow(/value is NaN.*onInvalid/)
  })
})

test('frees a key when its episode ends', () => {
  const rule = sustained<Reading>({ value, above: 0, for: 2 })
  expect(heldAt(rule, series(1), 9).keys).toBe(1)
  expect(heldAt(rule, series(1, 0), 1)).toEqual(NOTHING)
})

test('a hold survives a restart', () => {
  let saved: string | undefined
  const store = { name: 'memory', load: () => saved, save: (text: string) => void (saved = text) }
  const rule = detect(sustained<Reading>({ when: 'r', for: 30 }), checkpoint(store))
  expect(timeline(rule, [[0, reading(0)]], { until: 10, complete: false })).toEqual([])
  expect(timeline(rule, [], { from: 10, until: 50 })).toMatchObject([[30, { start: 0, time: 30 }]])
})

test('agrees with a scan of the episodes', () => {
  const emits = fc.constantFrom('raised' as const, 'changes' as const, 'each' as const)
  fc.assert(
    fc.property(
      streams,
      fc.nat(4),
      fc.boolean(),
      fc.constantFrom(1, 0, -1),
      emits,
      (events, ms, closed, clearAt, emit) => {
        const readings = events.filter((e) => e.type === 'r')
        const expected: string[] = []
        for (let i = 0; i < readings.length; i++) {
          if (readings[i]!.v <= 1) continue
          const due = readings[i]!.at + ms
          const isAfter = (e: Reading) => (closed ? e.at > due : e.at >= due)
          const later: Reading[] = []
          while (readings[++i] && readings[i]!.v > clearAt) later.push(readings[i]!)
          const ender = readings[i]
          if (ender && !isAfter(ender)) continue
          expected.push(`raised@${due}`)
          if (emit === 'each') expected.push(...later.filter(isAfter).map((e) => `raised@${e.at}`))
          if (emit === 'changes' && ender) expected.push(`cleared@${ender.at}`)
        }
        const common = { of: 'r', for: limit(ms, closed), emit }
        const byLevel = sustained<Reading>({ ...common, value, above: 1, clearAt })
        const byTest = sustained<Reading>({
          ...common,
          when: (e) => e.v > 1,
          until: (e) => e.v <= clearAt,
        })
        expect(changes(live(byLevel, events, 300))).toEqual(expected)
        expect(changes(replayed(byTest, events, 'expire'))).toEqual(expected)
      },
    ),
    { seed: 3, numRuns: 400 },
  )
})

test('passes the stock checks', () => {
  checkOperator(sustained<Reading>({ value, above: 0, for: 5 }), series(0, 1), { wait: 9 })
})

test.each([
  [{ for: 5 }, /no condition/],
  [{ when: 'h' }, /for is undefined/],
  [{ when: 'h', above: 1, for: 5 }, /above and when/],
  [{ above: 1, for: 5 }, /needs value/],
  [{ value, above: 1, until: 'l', for: 5 }, /until needs when/],
  [{ when: 'h', clearAt: 1, for: 5 }, /clearAt needs a bound/],
])('refuses %j', (options, message) => {
  expect(() => sustained(options as never)).toThrow(message)
})
