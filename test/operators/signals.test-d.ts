import type { Monoid } from 'fp-ts/lib/Monoid.js'
import type { Observable } from 'rxjs'
import { expectTypeOf, test } from 'vitest'
import { absence, activeAlarms, andThen, definePattern, detect, latest } from 'rxjs-cep'
import { latestByKey, partitionBy, rolling, silence, sustained, threshold, trend } from 'rxjs-cep'

type Temp = { type: 'temp'; sensor: string; v: number; label: string }
type Limit = { type: 'limit'; sensor: string; v: number }
type Service = { type: 'service'; sensor: string; on: boolean }
declare const plant$: Observable<Temp | Limit | Service>
declare const temps$: Observable<Temp>
declare const labels: Monoid<string[]>

test('rolling types each statistic', () => {
  plant$
    .pipe(
      detect(
        rolling({
          of: 'temp',
          over: '5m',
          stats: {
            n: { aggregate: 'count' },
            total: { aggregate: 'sum', value: (e) => e.v },
            slow: { aggregate: 'p95', value: (e) => e.v },
            hot: { aggregate: 'timeIn', value: (e) => e.v > 8 },
            label: { aggregate: 'last', value: (e) => e.label },
            all: { aggregate: labels, value: (e) => [e.label] },
          },
        }),
        partitionBy((e) => e.sensor),
      ),
      latestByKey({ until: ({ value }) => value.n === 0 }),
    )
    .subscribe((table) => {
      expectTypeOf([...table.keys()]).toEqualTypeOf<string[]>()
      const match = table.get('a')!
      expectTypeOf(match.events.last).toEqualTypeOf<Temp | undefined>()
      expectTypeOf(match.value).toEqualTypeOf<{
        readonly n: number
        readonly total: number
        readonly slow: number | undefined
        readonly hot: number
        readonly label: string | undefined
        readonly all: string[] | undefined
      }>()
    })
  temps$
    .pipe(latestByKey({ by: (e) => e.v }))
    .subscribe((table) => expectTypeOf(table).toEqualTypeOf<ReadonlyMap<number, Temp>>())
})

test('latest narrows each operand, and feeds an alarm', () => {
  plant$
    .pipe(
      detect(
        latest(
          { temp: 'temp', limit: 'limit', service: 'service' },
          { staleAfter: { temp: '5m' } },
        ),
        andThen(
          sustained({
            when: ({ events: { temp, limit, service } }) =>
              !!temp && temp.v > (limit?.v ?? 8) && !service?.on,
            for: '10m',
            clearFor: '2m',
            repeat: '1h',
            emit: 'lifecycle',
          }),
        ),
        partitionBy((e) => e.sensor, { broadcast: 'service', remember: true }),
      ),
      activeAlarms({ pending: true }),
    )
    .subscribe(([alarm]) => {
      expectTypeOf(alarm!.key).toEqualTypeOf<string>()
      expectTypeOf(alarm!.events.last.events.temp).toEqualTypeOf<Temp | undefined>()
      if (alarm?.state === 'pending') expectTypeOf(alarm.due).toEqualTypeOf<number>()
      if (alarm?.state === 'cleared') expectTypeOf(alarm.reason).toExtend<string>()
    })
})

test('only a lifecycle has the further states', () => {
  type Two = 'raised' | 'cleared'
  type Four = Two | 'pending' | 'cancelled'
  temps$
    .pipe(
      threshold({
        aggregate: 'p99.9',
        value: (e) => e.v,
        over: { events: 9 },
        above: (e) => e.v,
        emit: 'changes',
      }),
    )
    .subscribe((alarm) => expectTypeOf(alarm.state).toEqualTypeOf<Two>())
  temps$
    .pipe(threshold({ aggregate: 'timeIn', value: (e) => e.v > 1, atLeast: 5, emit: 'lifecycle' }))
    .subscribe((alarm) =>
      expectTypeOf([alarm.state, alarm.value] as const).toEqualTypeOf<readonly [Four, number]>(),
    )
  plant$
    .pipe(silence({ of: 'temp', for: (e) => e.v, emit: 'lifecycle' }))
    .subscribe((alarm) => expectTypeOf(alarm.events.last).toEqualTypeOf<Temp | undefined>())
  temps$
    .pipe(trend({ value: (e) => e.v, direction: 'rising', length: 2, emit: 'lifecycle' }))
    .subscribe((alarm) => expectTypeOf(alarm.episode).toEqualTypeOf<string>())
  plant$
    .pipe(absence({ after: 'temp', missing: 'limit', within: (e) => e.v, emit: 'lifecycle' }))
    .subscribe((alarm) => expectTypeOf(alarm.state).toEqualTypeOf<Exclude<Four, 'cleared'>>())
  temps$
    .pipe(
      definePattern({
        name: 'own',
        alarm: { for: 5, emit: 'lifecycle' },
        initial: () => ({}),
        onEvent: (_, event, { raise }) => raise({ events: { v: event.v } }),
      }),
    )
    .subscribe((alarm) => expectTypeOf(alarm.state).toEqualTypeOf<Four>())
})

test('mistakes do not compile', () => {
  // @ts-expect-error text has no percentile
  temps$.pipe(rolling({ stats: { x: { aggregate: 'p95', value: (e) => e.label } } }))
  // @ts-expect-error no value
  temps$.pipe(rolling({ stats: { x: { aggregate: 'avg' } } }))
  // @ts-expect-error no such aggregate
  temps$.pipe(rolling({ stats: { x: { aggregate: 'mean', value: (e: Temp) => e.v } } }))
  // @ts-expect-error a number is neither true nor false
  temps$.pipe(threshold({ aggregate: 'timeIn', value: (e) => e.v, above: 1 }))
  // @ts-expect-error a mistyped event type
  plant$.pipe(latest({ temp: 'tmep' }))
  // @ts-expect-error no such operand
  plant$.pipe(latest({ temp: 'temp' }, { staleAfter: { limit: 5 } }))
  // @ts-expect-error these have no key
  temps$.pipe(latestByKey())
})
