import { asyncScheduler, Subject } from 'rxjs'
import {
  absence,
  detect,
  eventTime,
  type Figures,
  monitor,
  partitionBy,
  sessionWindow,
} from 'rxjs-cep'
import { marbles, timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

type Event = { readonly type: string; readonly id: number; readonly at: number }
const a = (id: number, at = 0): Event => ({ type: 'a', id, at })
const overdue = absence<Event>({ after: 'a', missing: 'b', within: 5 })

test('gives the figures of the moment', () => {
  const health = monitor()
  const seen: Figures[] = []
  marbles(({ hot, expectObservable }) => {
    const rule = detect(
      overdue,
      sessionWindow({ gap: 8 }),
      partitionBy((e) => e.id),
      health,
    )
    expectObservable(hot('xy----------|', { x: a(1), y: a(2) }).pipe(rule)).toBe('-----mm-----|')
    for (const time of [2, 7, 11])
      asyncScheduler.schedule(() => void seen.push(health.figures()), time)
  })
  const common = { received: 2, late: 0, lag: 0, subscriptions: 1 }
  expect(seen).toEqual([
    { ...common, emitted: 0, events: 2, keys: 2, windows: 2, deadlines: 4 },
    { ...common, emitted: 2, events: 0, keys: 2, windows: 2, deadlines: 2 },
    { ...common, emitted: 2, events: 0, keys: 0, windows: 0, deadlines: 0 },
  ])
})

test('counts late events and those held back, and says how far the event clock lags', () => {
  const health = monitor()
  const rule = detect(
    overdue,
    health,
    eventTime((e) => e.at, { lateness: 10, onLate: () => {} }),
  )
  timeline(
    rule,
    [
      [100, a(1, 60)],
      [101, a(2, 40)],
    ],
    { until: 120, complete: false },
  )
  expect(health.figures()).toMatchObject({ received: 2, late: 1, events: 1, lag: 120 - (60 - 10) })
})

test('adds up subscriptions, and goes on counting after they end', () => {
  const health = monitor()
  expect(health.figures()).toMatchObject({ received: 0, subscriptions: 0 })
  const source = new Subject<Event>()
  const output = source.pipe(
    detect(
      overdue,
      eventTime((e) => e.at),
      health,
    ),
  )
  const [first, second] = [output.subscribe(), output.subscribe()]
  source.next(a(1))
  expect(health.figures()).toMatchObject({ received: 2, events: 2, subscriptions: 2 })
  first.unsubscribe()
  expect(health.figures()).toMatchObject({ received: 2, events: 1, subscriptions: 1 })
  second.unsubscribe()
  expect(health.figures()).toMatchObject({ received: 2, events: 1, subscriptions: 0 })
  output.subscribe()
  expect(health.figures()).toMatchObject({ received: 2, events: 0, subscriptions: 1 })
})
