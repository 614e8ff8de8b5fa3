import fc from 'fast-check'
import { always, detect, sometimes, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { type Reading, replayed, series, streams } from './support/patterns.js'

describe.each([
  ['always', always, '-y-y--y-n-------y-|', 'every'],
  ['sometimes', sometimes, 'ny-y--n-n-------y-|', 'some'],
] as const)('%s', (name, pattern, input, method) => {
  test('reports a window at its close, unless it is empty or unfinished', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot(input)
      expectObservable(
        source.pipe(detect(pattern({ when: 'y' }), tumblingWindow({ size: 5 }))),
      ).toBe('-----m------------|', {
        m: { events: { first: 'y@1', last: 'y@3' }, start: 1, end: 5, count: 2 },
      })
      expectSubscriptions(source.subscriptions).toBe('^-----------------!')
    })
  })

  test(`outside a window, agrees with Array's ${method} at completion`, () => {
    fc.assert(
      fc.property(streams, fc.integer({ min: -3, max: 4 }), (events, level) => {
        const when = (e: Reading) => e.v > level
        const own = events.filter((e) => e.type === 'r')
        const fitting = own.filter(when)
        const match = {
          events: { first: fitting[0], last: fitting.at(-1) },
          count: fitting.length,
          time: events.at(-1)?.at,
        }
        expect(replayed(pattern<Reading>({ of: 'r', when }), events)).toMatchObject(
          own.length > 0 && own[method](when) ? [match] : [],
        )
      }),
      { seed: 9, numRuns: 200 },
    )
  })

  test('passes the stock checks', () => {
    checkOperator(pattern<Reading>({ when: (e) => e.v > 0 }), series(1, 2))
  })

  test('refuses a missing condition', () => {
    expect(() => pattern({} as never)).toThrow(`${name}: when is undefined`)
  })
})
