import type { Monoid } from 'fp-ts/lib/Monoid.js'
import type { Ord } from 'fp-ts/lib/Ord.js'
import type { Observable, OperatorFunction } from 'rxjs'
import {
  absence,
  type Alarm,
  always,
  consume,
  deferred,
  definePattern,
  detect,
  eventTime,
  inclusive,
  partitionBy,
  ranked,
  silence,
  sometimes,
  sustained,
  threshold,
  trend,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Ordered = { type: 'ordered'; id: string; at: number; promise: number }
type Delivered = { type: 'delivered'; id: string; at: number; driver: string }
type Reading = { type: 'reading'; id: string; at: number; co2: number }
type Event = Ordered | Delivered | Reading

declare const events$: Observable<Event>
declare const readings$: Observable<Reading>
declare const isReading: (event: unknown) => event is Reading
declare const names: Monoid<string[]>
declare const sum: Monoid<number>
declare const byId: Ord<{ id: string }>

test('absence narrows its trigger, in its options and in its match', () => {
  events$
    .pipe(
      detect(
        absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
        partitionBy((e) => e.id),
        eventTime((e) => e.at, { lateness: '5s' }),
      ),
    )
    .subscribe((late) => {
      expectTypeOf(late.key).toEqualTypeOf<string>()
      expectTypeOf(late.events).toEqualTypeOf<{ after: Ordered }>()
    })
  events$
    .pipe(
      absence({
        after: 'ordered',
        missing: 'delivered',
        within: (order) => order.promise - order.at,
        where: (delivery, { after }) => delivery.driver === after.id && after.promise > 0,
      }),
    )
    .subscribe((late) => expectTypeOf(late.events.after).toEqualTypeOf<Ordered>())
  events$
    .pipe(absence({ after: isReading, missing: (e) => e.at > 0, within: inclusive(5) }))
    .subscribe((late) => expectTypeOf(late.events.after).toEqualTypeOf<Reading>())
  events$
    .pipe(absence({ after: (e) => e.at > 0, missing: 'delivered', within: 5 }))
    .subscribe((late) => expectTypeOf(late.events.after).toEqualTypeOf<Event>())
  events$
    .pipe(absence({ missing: 'delivered' }))
    .subscribe((none) => expectTypeOf(none.events).toEqualTypeOf<{}>())
})

test('threshold narrows its events and types its value', () => {
  events$
    .pipe(
      threshold({
        of: 'reading',
        value: (e) => e.co2,
        aggregate: 'avg',
        over: '15m',
        above: 1000,
        clearAt: 900,
      }),
    )
    .subscribe((alarm) => {
      expectTypeOf(alarm.value).toEqualTypeOf<number>()
      expectTypeOf(alarm.events.last).toEqualTypeOf<Reading | undefined>()
    })
  events$
    .pipe(
      detect(
        threshold({
          of: 'delivered',
          value: (e) => [e.driver],
          aggregate: names,
          when: (drivers) => drivers.includes('Ann'),
        }),
        consume('matched'),
        deferred(),
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((alarm) => {
      expectTypeOf(alarm.value).toEqualTypeOf<string[]>()
      expectTypeOf(alarm.key).toEqualTypeOf<string>()
    })
  readings$.pipe(threshold({ value: (e) => e.co2, aggregate: sum, atLeast: 3 }))
  readings$.pipe(threshold({ value: (e) => e.id, aggregate: 'distinct', when: (n) => n > 2 }))
  readings$.pipe(threshold({ over: '1m', atLeast: 5 }))
})

test('the other patterns infer with no annotation', () => {
  readings$
    .pipe(sustained({ when: (e) => e.co2 > 100, until: (e) => e.co2 <= 95, for: '30m' }))
    .subscribe((alarm) => expectTypeOf(alarm.events.first).toEqualTypeOf<Reading>())
  events$
    .pipe(
      detect(
        sustained({ of: 'reading', value: (e) => e.co2, above: 100, for: '30m' }),
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((alarm) => expectTypeOf(alarm.events.last).toEqualTypeOf<Reading>())
  events$.pipe(sustained({ when: 'ordered', until: 'delivered', for: '1h' }))
  events$
    .pipe(
      detect(
        silence({ for: '1h' }),
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((alarm) => expectTypeOf(alarm.events.last).toEqualTypeOf<Event | undefined>())
  events$
    .pipe(trend({ of: 'reading', value: (e) => e.co2, direction: 'rising', length: 3 }))
    .subscribe((alarm) => expectTypeOf(alarm.events.first).toEqualTypeOf<Reading>())
  events$
    .pipe(always({ of: 'reading', when: (e) => e.co2 < 800 }))
    .subscribe((match) => expectTypeOf(match.events.last).toEqualTypeOf<Reading>())
  events$
    .pipe(
      detect(
        sometimes({ when: 'delivered' }),
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((match) => expectTypeOf(match.events.first).toEqualTypeOf<Delivered>())
  events$
    .pipe(ranked({ of: 'reading', highest: (e) => e.co2, take: 3 }))
    .subscribe((match) => expectTypeOf(match.events.ranked).toEqualTypeOf<Reading[]>())
  events$
    .pipe(ranked({ lowest: byId }))
    .subscribe((match) => expectTypeOf(match.events.ranked).toEqualTypeOf<Event[]>())
})

test('raised and cleared patterns share one shape', () => {
  expectTypeOf([
    silence<Event>({ of: 'reading', for: 5 }),
    sustained<Event>({ when: 'reading', for: 5 }),
    threshold<Event>({ above: 5 }),
    trend<Event>({ value: (e) => e.at, direction: 'stable', length: 2 }),
  ]).toExtend<OperatorFunction<Event, Alarm>[]>()
})

test('definePattern types what is emitted, and makes real matches', () => {
  const rule = definePattern<Reading, { n: number }, { events: { last: Reading }; n: number }>({
    name: 'counter',
    initial: () => ({ n: 0 }),
    onEvent(state, last, { emit }) {
      emit({ events: { last }, n: ++state.n })
      // @ts-expect-error n is missing
      emit({ events: { last } })
    },
  })
  readings$
    .pipe(
      detect(
        rule,
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((match) => {
      expectTypeOf(match.n).toEqualTypeOf<number>()
      expectTypeOf(match.key).toEqualTypeOf<string>()
      expectTypeOf(match.events.last).toEqualTypeOf<Reading>()
    })
  readings$.pipe(
    definePattern({
      name: 'inline',
      initial: () => ({ total: 0 }),
      onEvent(state, event, { emit }) {
        if ((state.total += event.co2) > 5) emit({ events: { event } })
      },
    }),
  )
})

test('mistakes do not compile', () => {
  // @ts-expect-error a mistyped event type
  events$.pipe(absence({ after: 'orderd', missing: 'delivered', within: 5 }))
  // @ts-expect-error a mistyped event type
  events$.pipe(detect(absence({ after: 'ordered', missing: 'deliverd', within: 5 })))
  // @ts-expect-error a mistyped event type
  events$.pipe(threshold({ of: 'readin', above: 1 }))
  // @ts-expect-error a mistyped event type
  events$.pipe(silence({ of: 'readin', for: 1 }))
  // @ts-expect-error a mistyped event type
  events$.pipe(sustained({ when: 'readin', for: 1 }))
  // @ts-expect-error a mistyped event type
  events$.pipe(always({ when: 'readin' }))
  // @ts-expect-error two bounds
  events$.pipe(threshold({ above: 1, below: 5 }))
  // @ts-expect-error no bound
  events$.pipe(threshold({ over: '1m' }))
  // @ts-expect-error no value
  events$.pipe(threshold({ aggregate: 'avg', above: 1 }))
  // @ts-expect-error text has no average
  events$.pipe(threshold({ aggregate: 'avg', value: (e) => e.id, above: 1 }))
  // @ts-expect-error the value is not of the Monoid's type
  events$.pipe(threshold({ aggregate: names, value: (e) => e.at, when: () => true }))
  // @ts-expect-error a misspelt duration
  events$.pipe(silence({ for: '1hr' }))
})
