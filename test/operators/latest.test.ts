import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inclusive, latest } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { heldAt, limit, live, NOTHING, type Reading, reading } from './support/patterns.js'
import { changed, restarted, series, streams } from './support/patterns.js'

const both = (staleAfter?: unknown) =>
  latest<Reading, { r: 'r'; s: 's' }>({ r: 'r', s: 's' }, { staleAfter } as never)
const brief = (matches: { time: number; events: { r?: Reading; s?: Reading } }[]) =>
  matches.map(({ time, events: { r, s } }) => `${time}: ${r?.at ?? '-'} ${s?.at ?? '-'}`)

test('emits the latest of each operand, for each event that fits one', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-x-b-a-|')
    expectObservable(source.pipe(latest({ a: 'a', b: 'b' }))).toBe('-m---n-o-|', {
      m: { events: { a: 'a@1', b: undefined }, start: 1, end: 1 },
      n: { events: { a: 'a@1', b: 'b@5' }, start: 1, end: 5 },
      o: { events: { a: 'a@7', b: 'b@5' }, start: 5, end: 7 },
    })
    expectSubscriptions(source.subscriptions).toBe('^--------!')
  })
})

test('an event that fits two operands fills both, in one match', () => {
  const matches = live(latest({ r: 'r', s: (e: Reading) => e.v > 0 }), series(1, 0))
  expect(brief(matches)).toEqual(['0: 0 0', '1: 1 0'])
})

test('an event on the limit finds the one before it stale, unless the limit is inclusive', () => {
  const events = [reading(0), reading(5)]
  expect(brief(live(both(5), events, 7))).toEqual(['0: 0 -', '5: - -', '5: 5 -'])
  expect(brief(live(both(inclusive(5)), events, 7))).toEqual(['0: 0 -', '5: 5 -'])
})

test('only the operands that staleAfter names go stale', () => {
  const matches = live(both({ r: 3 }), [reading(0, 0, 's'), reading(1)], 99)
  expect(brief(matches)).toEqual(['0: - 0', '1: 1 0', '4: - 0'])
})

test('frees its key once all are stale', () => {
  expect(heldAt(both(5), series(0, 0, 0), 6)).toEqual({ events: 0, keys: 1, deadlines: 1 })
  expect(heldAt(both(5), series(0, 0, 0), 7)).toEqual(NOTHING)
})

test('a shorter staleAfter takes effect at the restart', () => {
  const matches = changed([both(50), both(3)], [reading(0), reading(4, 0, 's')], 5, 20)
  expect(brief(matches).slice(2)).toEqual(['5: - 4', '7: - -'])
})

test('agrees with a scan, also through a restart', () => {
  const limits = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.boolean())
  fc.assert(
    fc.property(streams, limits, fc.nat(30), (events, [ms, closed], cut) => {
      const end = Math.max(cut, events.at(-1)?.at ?? 0) + 7
      const expected: Parameters<typeof brief>[0] = []
      let seen: Record<string, Reading> = {}
      const expire = (time: number) => {
        const fresh = Object.entries(seen).filter(([, e]) => e.at + ms > time)
        if (fresh.length === Object.keys(seen).length) return
        expected.push({ time, events: (seen = Object.fromEntries(fresh)) })
      }
      for (let time = 0; time <= end; time++) {
        if (!closed) expire(time)
        for (const event of events.filter((e) => e.at === time)) {
          expected.push({ time, events: (seen = { ...seen, [event.type]: event }) })
        }
        if (closed) expire(time)
      }
      expect(brief(restarted([both(limit(ms, closed))], events, cut, end))).toEqual(brief(expected))
    }),
    { seed: 41, numRuns: 150 },
  )
})

test('passes the stock checks', () => {
  checkOperator(both(5), series(1, 2), { wait: 9 })
})

test.each([
  [{}, {}, /latest got \{\}/],
  [['a'], {}, /Name one operand/],
  [{ a: 5 }, {}, /latest: a is 5/],
  [{ a: 'a' }, { staleAfter: '5 m' }, /staleAfter is "5 m"/],
  [{ a: 'a' }, { staleAfter: { b: 5 } }, /is "b". Write one of: "a"/],
  [{ a: 'a' }, { within: 5 }, /"within"/],
])('refuses %j with %j', (operands, options, message) => {
  expect(() => latest(operands as never, options as never)).toThrow(message)
})
