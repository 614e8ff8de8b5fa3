import type { OperatorFunction } from 'rxjs'
import { detect, eventTime, monitor, partitionBy } from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import { type Flap, flapping, type Reading } from './flapping.js'

const n: Reading = { sensor: 'door', status: 'on' }
const f: Reading = { sensor: 'door', status: 'off' }
const rule = flapping({ changes: 3, within: 10 })

test('raises on the third change, and clears once the last has aged out', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-n-f-n-f-----------|', { n, f })
    expectObservable(source.pipe(rule)).toBe('-------r---------c-|', {
      r: { events: 'f@3 n@5 f@7', start: 3, state: 'raised' },
      c: { state: 'cleared' },
    })
    expectSubscriptions(source.subscriptions).toBe('^------------------!')
  })
})

test('a repeated status is no change', () => {
  marbles(({ hot, expectObservable }) => {
    expectObservable(hot('-n-n-f-f-n-n-|', { n, f }).pipe(rule)).toBe('-------------|')
  })
})

test('a change exactly `within` old no longer counts', () => {
  marbles(({ hot, expectObservable }) => {
    expectObservable(hot('nf-n------f-|', { n, f }).pipe(rule)).toBe('----------r-|')
    expectObservable(hot('nf-n-------f|', { n, f }).pipe(rule)).toBe('------------|')
  })
})

test('raises once while the flapping goes on, and again after it has cleared', () => {
  marbles(({ hot, expectObservable }) => {
    const source = hot('nfnfnf------------nfn|', { n, f })
    expectObservable(source.pipe(rule)).toBe('---r-----------c----r|', {
      r: { state: 'raised' },
      c: { state: 'cleared' },
    })
  })
})

test('keeps sensors apart, and lets go of what has aged out', () => {
  const gate: Reading = { sensor: 'gate', status: 'off' }
  const health = monitor()
  const alarms = timeline(
    detect(
      flapping({ changes: 2, within: '1h' }),
      partitionBy((reading) => reading.sensor),
      health,
    ),
    [
      ['0m', n],
      ['1m', gate],
      ['2m', n],
      ['10m', f],
      ['30m', n],
    ],
    { until: '7d', complete: false },
  )
  expect(alarms.map(([time, { key, state }]) => [time / 60_000, key, state])).toEqual([
    [30, 'door', 'raised'],
    [90, 'door', 'cleared'],
  ])
  expect(health.figures()).toMatchObject({ events: 0, deadlines: 0 })
})

test('follows event time when readings arrive out of order', () => {
  const timed: OperatorFunction<Reading & { at: number }, Flap> = rule
  const stamped = (reading: Reading, at: number) => [0, { ...reading, at }] as const
  const alarms = timeline(
    detect(
      timed,
      eventTime((reading) => reading.at, { lateness: 5 }),
    ),
    [stamped(n, 1), stamped(n, 3), stamped(f, 2), stamped(f, 4)],
  )
  expect(alarms.map(([, { start, end }]) => [start, end])).toEqual([[2, 4]])
})

test('passes the stock checks', () => {
  checkOperator(rule, [n, f, n, f], { wait: 20 })
})
