import { count, delay, identity, map, timer, takeUntil } from 'rxjs'
import { absence, detect, eventTime, silence } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

const DAY = 864e5

test('keeps ties on adjacent frames in order', () => {
  const events = [
    [0, 'a'],
    [0, 'b'],
    [1, 'c'],
    [1, 'd'],
  ] as const
  expect(timeline(identity, events)).toEqual(events)
})

test('covers weeks, up to and including until', () => {
  const rule = absence<{ type: string }>({ after: 'a', missing: 'b', within: '30d' })
  const times = (until: number) =>
    timeline(rule, [['1d', { type: 'a' }]], { until }).map(([t]) => t)
  expect(times(31 * DAY)).toEqual([31 * DAY])
  expect(times(31 * DAY - 1)).toEqual([])
})

test('takes many events', () => {
  const events = Array.from({ length: 100_000 }, (_, n) => [n * 1000, n] as const)
  expect(timeline(count(), events)).toEqual([[99_999_000, 100_000]])
})

test('completes the source after the last event, at until, when told, or never', () => {
  const run = (options = {}) => timeline(count(), [[2, 'a']], options)
  expect(run()).toEqual([[2, 1]])
  expect(run({ until: 9 })).toEqual([[9, 1]])
  expect(run({ until: 9, complete: 4 })).toEqual([[4, 1]])
  expect(run({ until: 9, complete: false })).toEqual([])
})

test('without until, runs as long as anything is left to happen', () => {
  expect(timeline(delay(DAY), [[1, 'a']])).toEqual([[DAY + 1, 'a']])
  expect(timeline(silence({ for: 5 }), [], { complete: false })).toMatchObject([[5, { time: 5 }]])
})

test('subscribes at from', () => {
  expect(timeline(silence({ for: 5 }), [], { from: 100, until: 200 })[0]?.[0]).toBe(105)
})

test('runs a timer before an event at the same time', () => {
  expect(
    timeline(takeUntil(timer(2)), [
      [1, 'a'],
      [2, 'b'],
    ]),
  ).toEqual([[1, 'a']])
})

test("throws the stream's error", () => {
  const rule = detect(
    map((at: number) => at),
    eventTime((at) => at),
  )
  expect(() =>
    timeline(rule, [
      [0, 5],
      [1, 4],
    ]),
  ).toThrow(expect.objectContaining({ code: 'late' }))
})

test('refuses events out of order or after the end, and a run with no end', () => {
  expect(() =>
    timeline(identity, [
      [2, 'a'],
      [1, 'b'],
    ]),
  ).toThrow('event 1 arrives at 1')
  expect(() => timeline(identity, [[2, 'a']], { until: 1 })).toThrow('after the end')
  expect(() => timeline(silence({ for: 1, repeat: true }), [], { complete: false })).toThrow(
    'Pass { until }',
  )
})
