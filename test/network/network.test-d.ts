import { map, type Observable } from 'rxjs'
import {
  absence,
  andThen,
  certainty,
  derive,
  detect,
  eventTime,
  lineage,
  network,
  occursAt,
  only,
  partitionBy,
  sequence,
  threshold,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Ordered = { type: 'ordered'; order: number; shop: string; at: number }
type Delivered = { type: 'delivered'; order: number; at: number; trust: number }
declare const orders$: Observable<Ordered | Delivered>

test("a network's outputs narrow by rule, and each rule sees the types that it reads", () => {
  orders$
    .pipe(
      detect(
        network((n) =>
          n
            .rule(
              'late',
              'source',
              detect(
                absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
                partitionBy((e) => e.order),
                derive(({ key, events }) => ({
                  type: 'late',
                  order: key,
                  shop: events.after.shop,
                })),
              ),
            )
            .rule('at last', ['source', 'late'], sequence({ late: 'late', done: 'delivered' }))
            .rule(
              'shops',
              'late',
              map((late) => late.shop),
            ),
        ),
        lineage(),
        eventTime((e) => e.at),
      ),
    )
    .subscribe((output) => {
      expectTypeOf(output.rule).toEqualTypeOf<'late' | 'at last' | 'shops'>()
      expectTypeOf(output.time).toEqualTypeOf<number>()
      if (output.rule === 'shops') expectTypeOf(output.event).toEqualTypeOf<string>()
      if (output.rule === 'late') expectTypeOf(output.event.order).toEqualTypeOf<number>()
      if (output.rule === 'at last') {
        expectTypeOf(output.event.events.done).toEqualTypeOf<Delivered>()
        expectTypeOf(output.event.events.late.type).toEqualTypeOf<'late'>()
      }
    })
})

test('outputs leaves only the named rules', () => {
  orders$
    .pipe(
      network((n) =>
        n.rule('a', 'source', only('ordered')).rule('b', 'source', only('delivered')).outputs('b'),
      ),
    )
    .subscribe(({ rule, event }) => {
      expectTypeOf(rule).toEqualTypeOf<'b'>()
      expectTypeOf(event).toEqualTypeOf<Delivered>()
    })
})

test('an unknown input, output or event type does not compile', () => {
  orders$.pipe(
    network((n) =>
      n.rule(
        'a',
        // @ts-expect-error: no such rule
        'sauce',
        map(() => 1),
      ),
    ),
  )
  orders$.pipe(
    network((n) =>
      n.rule(
        'a',
        // @ts-expect-error: a rule can't read itself
        'a',
        map(() => 1),
      ),
    ),
  )
  // @ts-expect-error: no such rule
  orders$.pipe(network((n) => n.rule('a', 'source', only('ordered')).outputs('b')))
  orders$.pipe(
    // @ts-expect-error: a emits no deliveries
    network((n) => n.rule('a', 'source', only('ordered')).rule('b', 'a', only('delivered'))),
  )
})

test('andThen hands on the matches of the first rule, and contexts after it see the source', () => {
  orders$
    .pipe(
      detect(
        absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
        partitionBy((e) => e.order),
        andThen(
          detect(
            threshold({ over: '1h', atLeast: 5 }),
            partitionBy((late) => late.events.after.shop),
          ),
        ),
        eventTime((e) => e.at),
      ),
    )
    .subscribe((alarm) => {
      expectTypeOf(alarm.key).toEqualTypeOf<string>()
      expectTypeOf(alarm.value).toEqualTypeOf<number>()
      expectTypeOf(alarm.events.last?.key).toExtend<number | undefined>()
    })
})

test('andThen takes a plain operator', () => {
  const shops = orders$.pipe(detect(only('ordered'), andThen(map((order) => order.shop))))
  expectTypeOf(shops).toEqualTypeOf<Observable<string>>()
})

test('occursAt and certainty add their fields to a match', () => {
  orders$
    .pipe(
      detect(
        sequence({ a: 'ordered', b: 'delivered' }),
        occursAt('interval'),
        certainty({ of: (e) => (e.type === 'delivered' ? e.trust : 1) }),
      ),
    )
    .subscribe((match) => {
      expectTypeOf(match.interval.start).toEqualTypeOf<number>()
      expectTypeOf(match.certainty).toEqualTypeOf<number>()
    })
  orders$
    .pipe(
      detect(
        sequence({ a: 'ordered', b: 'delivered' }),
        occursAt((m) => m.events.a.at),
      ),
    )
    .subscribe((match) => expectTypeOf(match).not.toHaveProperty('interval'))
})
