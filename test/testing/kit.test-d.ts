import type { Observable } from 'rxjs'
import {
  absence,
  type Alarm,
  type Decision,
  detect,
  explain,
  journal,
  monitor,
  partitionBy,
  sequence,
} from 'rxjs-cep'
import { diagram, makeAlarm, type Marble, marbles, timeline } from 'rxjs-cep/testing'
import { expectTypeOf, test } from 'vitest'

type Order = { type: 'ordered'; id: number } | { type: 'paid'; id: number }
declare const orders$: Observable<Order>
declare const list: [number, Order][]

test('a source has the type of its values, and of a marble only if a letter has none', () => {
  marbles(({ hot }) => {
    hot('-a-b|').subscribe((e) => expectTypeOf(e).toEqualTypeOf<Marble>())
    hot('-a 5ms (b|)', { a: 1, b: 2 }).subscribe((e) => expectTypeOf(e).toEqualTypeOf<1 | 2>())
    hot('-a-b|', { a: 1 }).subscribe((e) => expectTypeOf(e).toEqualTypeOf<1 | Marble>())
  })
})

test('an expected match may name only what the match has', () => {
  marbles(({ expectObservable }) => {
    const { toBe } = expectObservable(
      orders$.pipe(
        detect(
          sequence({ o: 'ordered', p: 'paid' }),
          partitionBy((e) => e.id),
        ),
      ),
    )
    toBe('m', { m: { events: { o: 'o', p: 'p@3' }, key: 1 } })
    // @ts-expect-error The key is a number.
    toBe('m', { m: { key: 'one' } })
    // @ts-expect-error A sequence has no value.
    toBe('m', { m: { value: 1 } })
  })
})

test('timeline and diagram give an inline rule its event type', () => {
  const [first] = timeline((source) => source.pipe(sequence({ o: 'ordered', p: 'paid' })), list)
  expectTypeOf(first![1].events.p.type).toEqualTypeOf<'paid'>()
  const { outputs } = diagram(sequence({ a: 'a', b: 'b' }), '-a-b|')
  expectTypeOf(outputs[0]![1].events.a).toEqualTypeOf<Marble>()
})

test('explain and monitor leave types as they are', () => {
  orders$
    .pipe(
      detect(
        absence({ after: 'ordered', missing: 'paid', within: 5 }),
        monitor(),
        explain((decision) => expectTypeOf(decision).toEqualTypeOf<Decision<Order>>()),
        explain(journal({ label: (e) => e.type })),
        explain(journal()),
        partitionBy((e) => e.id),
      ),
    )
    .subscribe((match) => expectTypeOf(match.events.after.type).toEqualTypeOf<'ordered'>())
})

test('a made alarm is an Alarm with the fields given, and with no others', () => {
  type Shown = Alarm<{ last: Order }> & { key: string }
  const show = (alarm: Shown) => alarm
  show(makeAlarm({ key: 'oven', state: 'cleared', events: { last: { type: 'paid', id: 1 } } }))
  expectTypeOf(makeAlarm()).toExtend<Alarm>()
  expectTypeOf(makeAlarm({ value: 3 }).value).toEqualTypeOf<number>()
  // @ts-expect-error The key is missing.
  show(makeAlarm({ events: { last: { type: 'paid', id: 1 } } }))
  // @ts-expect-error There is no such state.
  makeAlarm({ state: 'risen' })
})
