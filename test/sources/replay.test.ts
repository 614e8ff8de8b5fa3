import { range, take, tap } from 'rxjs'
import { TestScheduler, type RunHelpers } from 'rxjs/testing'
import { replay } from 'rxjs-cep'
import { expect, it, onTestFinished, vi } from 'vitest'

const run = (test: (helpers: RunHelpers) => void) =>
  new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test)

const times: Record<string, number> = { a: 100, b: 104, c: 110, d: 120 }
const timeOf = (name: string) => times[name]!

it.each([
  [1, 'a---b-----(c|)'],
  [2, 'a-b--(c|)'],
  [Infinity, '(abc|)'],
  [0, '-'],
])('plays at speed %d', (speed, diagram) => {
  run(({ expectObservable }) =>
    expectObservable(replay(['a', 'b', 'c'], { timeOf, speed })).toBe(diagram),
  )
})

it('keeps the order, and an older event delays nothing', () => {
  run(({ expectObservable }) => {
    expectObservable(replay(['a', 'c', 'b', 'd'], { timeOf })).toBe('a 9ms (cb) 6ms (d|)')
  })
})

it('waits for the first speed, pauses, and goes on from where it stood', () => {
  run(({ cold, expectObservable, expectSubscriptions }) => {
    const speed = cold('--1-0----2', { 0: 0, 1: 1, 2: 2 })
    expectObservable(replay(['a', 'b', 'c'], { timeOf, speed })).toBe('--a-------b--(c|)')
    expectSubscriptions(speed.subscriptions).toBe('^------------!')
  })
})

it('plays an Observable, passing on its error only after what came before', () => {
  run(({ cold, expectObservable }) => {
    expectObservable(replay(cold<string>('-abc#'), { timeOf })).toBe('-a---b-----(c#)')
  })
})

it('releases its source, iterator and timer on unsubscription', () => {
  const closed = vi.fn()
  function* recording() {
    try {
      yield* ['a', 'b', 'c']
    } finally {
      closed()
    }
  }
  run(({ cold, expectObservable, expectSubscriptions }) => {
    const source = cold('ab')
    expectObservable(replay(source, { timeOf }), '^-!').toBe('a')
    expectSubscriptions(source.subscriptions).toBe('^-!')
    expectObservable(replay(recording(), { timeOf }), '^-!').toBe('a')
  })
  expect(closed).toHaveBeenCalledOnce()
  const seen = vi.fn()
  replay(range(0, 99).pipe(tap(seen)), { timeOf: () => 0 })
    .pipe(take(2))
    .subscribe()
  expect(seen).toHaveBeenCalledTimes(2)
})

it('waits a month on host timers, and does not drift', () => {
  vi.useFakeTimers({ now: 0 })
  onTestFinished(() => void vi.useRealTimers())
  const month = 30 * 864e5
  const seen: number[] = []
  const recording = [0, 1, 2, 3, 3 * month]
  replay(recording, { timeOf: (time) => time, speed: 3 }).subscribe(() => seen.push(Date.now()))
  vi.runAllTimers()
  expect(seen).toEqual([0, 1, 1, 1, month])
})

it('gives the host turns at full speed', () => {
  const next = vi.fn()
  replay(Array(20_000).fill(0), { timeOf: () => 0, speed: Infinity })
    .subscribe(next)
    .unsubscribe()
  expect(next.mock.calls.length).toBeLessThan(20_000)
  expect(next).toHaveBeenCalled()
})

it('reports a missing time and a bad speed', () => {
  const [onInvalid, error] = [vi.fn(), vi.fn()]
  run(({ expectObservable }) => {
    expectObservable(replay(['a', '?', 'b'], { timeOf, onInvalid })).toBe('a---(b|)')
  })
  expect(onInvalid.mock.calls).toEqual([['?', expect.objectContaining({ code: 'invalid' })]])
  replay(['?'], { timeOf }).subscribe({ error })
  expect(error.mock.calls[0]![0].message).toMatch(/timeOf gave undefined/)
  expect(() => replay(['a'], { timeOf, speed: -1 })).toThrow(/speed is -1/)
})
