import {
  andThen,
  calendarWindow,
  absence,
  detect,
  eventTime,
  partitionBy,
  threshold,
} from 'rxjs-cep'
import { from } from 'rxjs'
import { expect, test } from 'vitest'
import { drain } from '../contexts/support.js'

const zone = 'Europe/London'
/** The week of Monday, 3 June 2024. */
const june = (day: number, time: string) => Date.parse(`2024-06-0${day}T${time}+01:00`)

const transactions = (
  [
    ['small', 900, june(3, '10:00')],
    ['busy', 20_000, june(3, '16:59')],
    ['evenings', 50_000, june(4, '17:00')],
    ['small', 10_000, june(5, '12:00')],
    ['busy', 15_000, june(6, '09:00')],
    ['evenings', 50_000, june(8, '12:00')],
  ] as const
).map(([customer, amount, at]) => ({ customer: customer as string, amount: +amount, at }))
type Transaction = (typeof transactions)[number]

const quietDay = detect(
  absence({ missing: (e: Transaction) => e.amount > 10_000 }),
  calendarWindow({ days: 'weekdays', from: '09:00', to: '17:00', zone }),
  partitionBy((e) => e.customer, { keys: ['small', 'busy', 'evenings', 'never seen'] }),
)
const clock = eventTime<Transaction>((e) => e.at, { start: june(3, '00:00') })

test('no major transaction in each working day, for a week', () => {
  const days: Record<string, number[]> = {}
  for (const { key, time } of drain(from(transactions).pipe(detect(quietDay, clock)))) {
    ;(days[key] ??= []).push(time)
  }
  const closings = (...dates: number[]) => dates.map((day) => june(day, '17:00'))
  expect(days).toEqual({
    small: closings(3, 4, 5, 6, 7),
    busy: closings(4, 5, 7),
    evenings: closings(3, 4, 5, 6, 7),
    'never seen': closings(3, 4, 5, 6, 7),
  })
})

test('the customers for whom all five days were quiet', () => {
  const quietWeeks = from(transactions).pipe(
    detect(
      quietDay,
      andThen(
        detect(
          threshold({ atLeast: 5 }),
          calendarWindow({ every: 'week', zone }),
          partitionBy((day) => day.key),
        ),
      ),
      clock,
    ),
  )
  expect(drain(quietWeeks).map(({ key, time }) => [key, time])).toEqual(
    ['small', 'evenings', 'never seen'].map((key) => [key, june(7, '17:00')]),
  )
})
