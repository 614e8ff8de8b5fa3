import { calendarWindow, detect, eventTime, partitionBy, threshold } from 'rxjs-cep'
import { from } from 'rxjs'
import { expect, test } from 'vitest'
import { drain } from '../contexts/support.js'

test("a customer's third call about one product on one calendar day", () => {
  const calls = [
    // One day in Tokyo, though two in UTC. The fourth call raises nothing more.
    ['c1', 'router', '05T08:00'],
    ['c1', 'router', '05T10:00'],
    ['c2', 'router', '05T10:30'],
    ['c1', 'phone', '05T11:00'],
    ['c1', 'router', '05T12:00'],
    ['c1', 'router', '05T13:00'],
    // Three within a day, but on two dates.
    ['c2', 'router', '05T23:59'],
    ['c2', 'router', '06T00:00'],
    // A new day counts from nothing.
    ['c1', 'router', '06T09:00'],
    ['c1', 'router', '06T09:10'],
    ['c1', 'router', '06T09:20'],
  ].map(([customer, product, time]) => ({ customer, product, at: tokyo(time!) }))

  const escalations = from(calls).pipe(
    detect(
      threshold({ atLeast: 3 }),
      calendarWindow({ every: 'day', zone: 'Asia/Tokyo' }),
      partitionBy((e) => [e.customer, e.product]),
      eventTime((e) => e.at),
    ),
  )

  expect(drain(escalations).map(({ key, time, window }) => [key, time, window.start])).toEqual([
    [['c1', 'router'], tokyo('05T12:00'), tokyo('05T00:00')],
    [['c1', 'router'], tokyo('06T09:20'), tokyo('06T00:00')],
  ])
})

function tokyo(time: string): number {
  return Date.parse(`2024-02-${time}+09:00`)
}
