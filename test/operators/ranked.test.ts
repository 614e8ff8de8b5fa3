import fc from 'fast-check'
import { expect, test } from 'vitest'
import { detect, ranked, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { heldAt, live, type Reading, replayed, series, streams } from './support/patterns.js'

const value = (e: Reading) => e.v

test("emits a window's best at its close, and nothing for an empty one", () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-357-------1----9-|')
    const output = source.pipe(
      detect(ranked({ highest: (e) => +e.type, take: 2 }), tumblingWindow({ size: 5 })),
    )
    expectObservable(output).toBe('-----m---------n--|', {
      m: { events: { ranked: '7 5' }, start: 2, end: 5 },
      n: '1',
    })
    expectSubscriptions(source.subscriptions).toBe('^-----------------!')
  })
})

test('holds only as many events as it takes', () => {
  expect(heldAt(ranked<Reading>({ highest: value, take: 2 }), series(1, 2, 3, 4), 9).events).toBe(2)
})

test('sets NaN aside, and ranks infinities', () => {
  const invalid: number[] = []
  const rule = ranked<Reading>({ highest: value, take: 2, onInvalid: (e) => invalid.push(e.at) })
  expect(live(rule, series(1, NaN, Infinity, Infinity))[0]!.events.ranked.map((e) => e.at)).toEqual(
    [2, 3],
  )
  expect(invalid).toEqual([1])
})

test('agrees with a stable sort, by number and by Ord', () => {
  const ord = {
    equals: (a: Reading, b: Reading) => a.v === b.v,
    compare: (a: Reading, b: Reading) => Math.sign(a.v - b.v) as -1 | 0 | 1,
  }
  fc.assert(
    fc.property(
      streams,
      fc.constantFrom(1, 2, 5, 8, Infinity),
      fc.boolean(),
      fc.boolean(),
      (events, take, top, byOrd) => {
        const by = byOrd ? ord : value
        const best = events
          .filter((e) => e.type === 'r')
          .sort((a, b) => (top ? b.v - a.v : a.v - b.v))
          .slice(0, take)
        const matches = replayed(
          ranked<Reading>({ of: 'r', take, ...(top ? { highest: by } : { lowest: by }) }),
          events,
        )
        const places = (list: Reading[]) => list.map((e) => events.indexOf(e))
        expect(matches.map((m) => places(m.events.ranked))).toEqual(
          best.length > 0 ? [places(best)] : [],
        )
      },
    ),
    { seed: 10, numRuns: 400 },
  )
})

test('passes the stock checks', () => {
  checkOperator(ranked<Reading>({ lowest: value }), series(2, 1))
})

test.each([
  [{}, /either highest or lowest/],
  [{ highest: value, lowest: value }, /either highest or lowest/],
  [{ highest: value, take: 0 }, /take is 0/],
])('refuses %j', (options, message) => {
  expect(() => ranked(options as never)).toThrow(message)
})
