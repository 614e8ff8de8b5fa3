import { map, type Observable, type ObservedValueOf } from 'rxjs'
import {
  absence,
  calendarWindow,
  categorize,
  cooldown,
  countWindow,
  derive,
  detect,
  eventTime,
  eventWindow,
  fixedWindow,
  maxMatches,
  partitionBy,
  sessionWindow,
  silence,
  slidingWindow,
  stateWindow,
  type TimeWindow,
  tumblingWindow,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Quake = { type: 'quake'; at: number; region: string; magnitude: number }
type Report = { type: 'report'; at: number; region: string; damage: boolean }
declare const source: Observable<Quake | Report>

test('a key, a category and a window are typed, through the policies', () => {
  const found = source.pipe(
    detect(
      absence({ after: 'quake', missing: 'report', within: '1h' }),
      cooldown('5m'),
      tumblingWindow({ size: '1d' }),
      maxMatches(3),
      partitionBy((e) => e.region, { keys: ['north'], broadcast: 'report' }),
      categorize({ early: (e) => e.at < 9, quakes: 'quake' }),
      eventTime((e) => e.at, { onLate: (e) => expectTypeOf(e).toEqualTypeOf<Quake | Report>() }),
    ),
  )
  type Found = ObservedValueOf<typeof found>
  expectTypeOf<Found['key']>().toEqualTypeOf<string>()
  expectTypeOf<Found['category']>().toEqualTypeOf<'early' | 'quakes'>()
  expectTypeOf<Found['window']>().toEqualTypeOf<TimeWindow>()
  expectTypeOf<Found['events']['after']>().toEqualTypeOf<Quake>()
})

test('the opener is narrowed by `open`', () => {
  source.pipe(
    detect(
      silence({ for: '1h' }),
      eventWindow({
        open: 'quake',
        close: 'report',
        accepts: (e, opener) => e.region === opener.region && opener.magnitude > 5,
      }),
      derive(({ window }) => expectTypeOf(window.opener).toEqualTypeOf<Quake>()),
    ),
  )
  source.pipe(
    detect(
      silence({ for: '1h' }),
      eventWindow({
        open: (e) => e.type === 'quake',
        close: (e, opener) => e.at > opener.magnitude,
      }),
      derive(({ window }) => expectTypeOf(window.opener).toEqualTypeOf<Quake>()),
    ),
  )
  source.pipe(
    detect(
      silence({ for: '1h' }),
      eventWindow({ open: (e) => e.at > 5, discard: (e, opener) => e.region === opener.region }),
      derive(({ window }) => expectTypeOf(window.opener).toEqualTypeOf<Quake | Report>()),
    ),
  )
})

test('the innermost window gives the type', () => {
  source.pipe(
    detect(
      silence({ for: '1h' }),
      countWindow({ size: 3, of: (e) => e.at > 0 }),
      eventWindow({ open: 'quake' }),
      sessionWindow({ gap: '1h' }),
      slidingWindow({ size: '2h', every: '1h' }),
      calendarWindow({ every: 'week', startsOn: 'sun', zone: 'UTC' }),
      derive(({ window }) => {
        expectTypeOf(window.end).toEqualTypeOf<number | undefined>()
        expectTypeOf(window).not.toHaveProperty('opener')
      }),
    ),
  )
})

test("stateWindow's condition is narrowed by `of`", () => {
  source.pipe(
    detect(
      silence({ for: '1h' }),
      stateWindow((e) => e.damage, { of: 'report' }),
      stateWindow((e) => e.region === 'north'),
      stateWindow((e) => e.region === 'north', { of: (e) => e.at > 0 }),
    ),
  )
})

test('other values pass through unannotated', () => {
  const found = source.pipe(
    detect(
      map((e) => ({ events: e, time: e.at })),
      fixedWindow({ from: 0, to: 9 }),
      partitionBy((e) => e.region),
    ),
  )
  expectTypeOf(found).toEqualTypeOf<Observable<{ events: Quake | Report; time: number }>>()
})

test('mistakes do not compile', () => {
  // @ts-expect-error: no such event type
  source.pipe(detect(silence({ for: 1 }), eventWindow({ open: 'quack' })))
  // @ts-expect-error: no such event type
  source.pipe(detect(silence({ for: 1 }), eventWindow({ open: 'quake', close: 'reprot' })))
  // @ts-expect-error: no such event type
  source.pipe(detect(silence({ for: 1 }), countWindow({ size: 1, of: 'quack' })))
  // @ts-expect-error: no such event type
  source.pipe(detect(silence({ for: 1 }), categorize({ quakes: 'quack' })))
  // @ts-expect-error: a month has no hours
  calendarWindow({ every: 'month', from: '06:00', zone: 'UTC' })
  // @ts-expect-error: the zone is required
  calendarWindow({ every: 'day' })
})
