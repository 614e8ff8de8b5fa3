import fc from 'fast-check'
import { expect, test } from 'vitest'
import { always, detect, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { type Reading, replayed, series, streams } from './support/patterns.js'

test('reports each finished window in which every event fitted', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-y-y--y-n-------y-|')
    expectObservable(source.pipe(detect(always({ when: 'y' }), tumblingWindow({ size: 5 })))).toBe(
      '-----m------------|',
      {
        m: { events: { first: 'y@1', last: 'y@3' }, start: 1, end: 5, count: 2 },
      },
    )
    expectSubscriptions(source.subscriptions).toBe('^-----------------!')
  })
})

test('outside a window, agrees with every at completion', () => {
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
      expect(replayed(always<Reading>({ of: 'r', when }), events)).toMatchObject(
        own.length > 0 && own.every(when) ? [match] : [],
      )
    }),
    { seed: 9, numRuns: 200 },
  )
})

test('passes the stock checks', () => {
  checkOperator(always<Reading>({ when: (e) => e.v > 0 }), series(1, 2))
})

test('refuses a missing condition', () => {
  expect(() => always({} as never)).toThrow(/always: when is undefined/)
})
