import type { Observable, ObservedValueOf, OperatorFunction } from 'rxjs'
import {
  absence,
  cooldown,
  derive,
  detect,
  eventTime,
  type Match,
  partitionBy,
  rulesFor,
  select,
  sequence,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Ordered = { type: 'ordered'; id: string; at: number; total: number }
type Paid = { type: 'paid'; id: string; at: number }
type Order = Ordered | Paid

declare const orders$: Observable<Order>
declare const numbers$: Observable<number>
const rule = rulesFor<Order>()

test('a rule that stands alone infers and narrows', () => {
  expectTypeOf(rule(sequence({ a: 'ordered', b: (e) => e.at > 0 }))).toEqualTypeOf<
    OperatorFunction<Order, Match<{ a: Ordered; b: Order }>>
  >()
  const totals = rule(
    sequence((s) => s.step('a', 'ordered').step('b', 'paid')),
    select({ a: { highest: (e) => e.total } }),
    partitionBy((e) => e.id),
    derive(({ events }) => events.a.total),
  )
  expectTypeOf(totals).toEqualTypeOf<OperatorFunction<Order, number>>()
})

test('it takes further contexts and policies, in a pipe and outside', () => {
  const unpaid = rule(absence({ after: 'ordered', missing: 'paid', within: '40m' }))
  const keyed = detect(
    unpaid,
    cooldown('1h'),
    partitionBy((e) => e.id),
  )
  const found$ = orders$.pipe(
    detect(
      keyed,
      eventTime((e) => e.at),
    ),
  )
  expectTypeOf<ObservedValueOf<typeof found$>['key']>().toEqualTypeOf<string>()
  expectTypeOf<ObservedValueOf<typeof found$>['events']>().toEqualTypeOf<{ after: Ordered }>()
})

test('mistakes do not compile', () => {
  // @ts-expect-error no such type
  rule(sequence({ a: 'payed' }))
  // @ts-expect-error a stream of other events
  numbers$.pipe(rule(sequence({ a: 'paid' })))
})
