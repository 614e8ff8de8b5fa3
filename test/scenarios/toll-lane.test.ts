import { calendarWindow, categorize, detect, eventTime, partitionBy, sequence } from 'rxjs-cep'
import { from } from 'rxjs'
import { expect, test } from 'vitest'
import { drain } from '../contexts/support.js'

interface Sighting {
  type: 'entered' | 'tag' | 'left'
  plate: string
  km: number
  at: Date
}

/** A car that enters at a local time, and leaves a minute later. */
function pass(plate: string, time: string, km: number, tagAtKm?: number): Sighting[] {
  const after = (seconds: number) => new Date(Date.parse(time) + seconds * 1000)
  const tag = { type: 'tag', plate, km: tagAtKm!, at: after(30) } as const
  return [
    { type: 'entered', plate, km, at: after(0) },
    ...(tagAtKm === undefined ? [] : [tag]),
    { type: 'left', plate, km: km + 1, at: after(60) },
  ]
}

test("a toll lane passed with no tag reading, in the lane's zone, on weekdays from 06:00 to 21:00", () => {
  // New York moves from UTC-5 to UTC-4 on Sunday, 10 March 2024.
  const sightings = [
    ...pass('too early', '2024-03-08T05:58-05:00', 11),
    ...pass('on the stroke', '2024-03-08T06:00-05:00', 11),
    ...pass('paid', '2024-03-08T09:00-05:00', 11, 11.5),
    ...pass('beside one that paid', '2024-03-08T09:00:10-05:00', 11),
    ...pass('other road', '2024-03-08T10:00-05:00', 40),
    ...pass('tag read elsewhere', '2024-03-08T11:00-05:00', 11, 40),
    ...pass('leaves at nine', '2024-03-08T20:59-05:00', 11),
    ...pass('saturday', '2024-03-09T12:00-05:00', 11),
    ...pass('monday', '2024-03-11T06:30-04:00', 11),
    ...pass('monday night', '2024-03-11T21:30-04:00', 11),
  ].sort((a, b) => +a.at - +b.at)

  const violations = from(sightings).pipe(
    detect(
      sequence((s) => s.step('entry', 'entered').not('tag').step('exit', 'left')),
      partitionBy((e) => e.plate),
      categorize({ lane: (e) => e.km >= 10 && e.km < 14 }),
      calendarWindow({ days: 'weekdays', from: '06:00', to: '21:00', zone: 'America/New_York' }),
      eventTime((e) => e.at),
    ),
  )

  expect(drain(violations).map((match) => match.key)).toEqual([
    'on the stroke',
    'beside one that paid',
    'tag read elsewhere',
    'monday',
  ])
})
