import fc from 'fast-check'
import { expect, test } from 'vitest'
import { trend } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { live, type Reading, replayed, series, streams } from './support/patterns.js'

const value = (e: Reading) => e.v
const rising = { value, direction: 'rising', length: 3 } as const

test('emits once per run, and the value that breaks one begins the next', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-1-2-3-4-2-5-6-|')
    expectObservable(
      source.pipe(trend({ value: (e) => +e.type, direction: 'rising', length: 3 })),
    ).toBe('-----m-------n-|', {
      m: { events: { first: '1', last: '3' }, start: 1, length: 3, state: 'raised' },
      n: { events: { first: '2@9', last: '6' } },
    })
    expectSubscriptions(source.subscriptions).toBe('^--------------!')
  })
})

test('an unknown value neither breaks nor extends a run', () => {
  const invalid: number[] = []
  const events = series(1, 2, NaN, 3)
  expect(
    live(trend<Reading>({ ...rising, onInvalid: (e) => invalid.push(e.at) }), events),
  ).toMatchObject([{ time: 3, length: 3 }])
  expect(invalid).toEqual([2])
  expect(() => live(trend<Reading>(rising), events)).toThrow(/trend: the value is NaN/)
})

test('agrees with a look back from every value', () => {
  const SIGNS = {
    rising: [1],
    falling: [-1],
    stable: [0],
    'non-rising': [0, -1],
    'non-falling': [0, 1],
  }
  const directions = fc.constantFrom(...(Object.keys(SIGNS) as (keyof typeof SIGNS)[]))
  const emits = fc.constantFrom('raised' as const, 'changes' as const, 'each' as const)
  fc.assert(
    fc.property(
      streams,
      directions,
      fc.integer({ min: 2, max: 4 }),
      emits,
      (events, direction, length, emit) => {
        const own = events.filter((e) => e.type === 'r')
        const runTo = (i: number): number =>
          i > 0 && SIGNS[direction].includes(Math.sign(own[i]!.v - own[i - 1]!.v))
            ? runTo(i - 1) + 1
            : 1
        const expected = own.flatMap(({ at }, i) => {
          if (emit === 'each' ? runTo(i) >= length : runTo(i) === length)
            return [['raised', at, runTo(i), i]]
          const broke = emit === 'changes' && runTo(i) === 1 && runTo(i - 1) >= length
          return broke ? [['cleared', at, runTo(i - 1), i - 1]] : []
        })
        const matches = replayed(
          trend<Reading>({ of: 'r', value, direction, length, emit }),
          events,
        )
        expect(matches.map((m) => [m.state, m.time, m.length, own.indexOf(m.events.last)])).toEqual(
          expected,
        )
      },
    ),
    { seed: 8, numRuns: 400 },
  )
})

test('passes the stock checks', () => {
  checkOperator(trend<Reading>(rising), series(1, 2, 3))
})

test.each([
  [{ direction: 'up' }, /direction is "up"/],
  [{ onInvalid: 'skip' }, /trend: onInvalid is "skip"/],
  [{ length: 1 }, /length is 1/],
  [{ value: 'v' }, /value is "v"/],
])('refuses %j', (options, message) => {
  expect(() => trend({ ...rising, ...options } as never)).toThrow(message)
})
