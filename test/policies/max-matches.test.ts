import { map } from 'rxjs'
import {
  derive,
  detect,
  eventTime,
  explain,
  maxMatches,
  partitionBy,
  silence,
  tumblingWindow,
} from 'rxjs-cep'
import { type Marble, marbles, timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import { arrivals, at, echo, type } from '../contexts/support.js'

test('lets out the first matches, and does not complete the stream', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-b-c-d|')
    expectObservable(source.pipe(detect(echo(), maxMatches(2)))).toBe('-m-n----|', {
      m: 'a',
      n: 'b',
    })
    expectSubscriptions(source.subscriptions).toBe('^-------!')
  })
})

test('counts per key or window before the context, and over all after it', () => {
  marbles(({ hot, expectObservable }) => {
    const source = hot('aab-ab|')
    const once = maxMatches<Marble>(1)
    expectObservable(source.pipe(detect(echo(), once, partitionBy(type)))).toBe('m-m---|')
    expectObservable(source.pipe(detect(echo(), once, tumblingWindow({ size: 4 })))).toBe('m---m-|')
    expectObservable(source.pipe(detect(echo(), partitionBy(type), once))).toBe('m-----|')
  })
})

test('the count lasts until expireAfter', () => {
  marbles(({ hot, expectObservable }) => {
    const rule = detect(echo(), maxMatches(1), partitionBy(type, { expireAfter: 3 }))
    expectObservable(hot('a-a--a|').pipe(rule)).toBe('m----m|')
  })
})

test('takes a plain operator, and counts of 0 and Infinity', () => {
  marbles(({ hot, expectObservable }) => {
    const first = (count: number) => hot('abc|').pipe(detect(map(type), maxMatches(count)))
    expectObservable(first(2)).toBe('ab-|')
    expectObservable(first(0)).toBe('---|')
    expectObservable(first(Infinity)).toBe('abc|')
  })
})

test('clears the alarms that it let out, and no others, also once they are derived', () => {
  const rule = detect(
    silence<Marble>({ for: 2, emit: 'changes' }),
    partitionBy(type),
    derive(({ key, state }) => `${key} ${state}`),
    maxMatches(1),
  )
  expect(timeline(rule, arrivals('a@0 b@1 b@4 a@5 a@9'))).toEqual([
    [2, 'a raised'],
    [5, 'a cleared'],
  ])
})

test('traces what it suppresses', () => {
  const suppressed: unknown[] = []
  const log = explain<Marble>((note) => note.kind === 'suppressed' && suppressed.push(note))
  timeline(detect(echo(), maxMatches(1), log), arrivals('a@0 b@1'))
  expect(suppressed).toMatchObject([{ policy: 'maxMatches', match: { time: 1 } }])
})

test('refuses a bad count, and a place after eventTime', () => {
  for (const count of [-1, 1.5, NaN]) expect(() => maxMatches(count)).toThrow(/whole number/)
  expect(() => detect(echo(), eventTime(at), maxMatches(1))).toThrow(/Move eventTime to the end/)
})
