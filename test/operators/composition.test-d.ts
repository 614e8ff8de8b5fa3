import type { Observable } from 'rxjs'
import {
  absence,
  conjunction,
  consume,
  derive,
  detect,
  partitionBy,
  rulesFor,
  select,
  sequence,
  sustained,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Open = { type: 'open'; door: string }
type Temp = { type: 'temp'; v: number }
type On = { type: 'on'; watts: number }
type Off = { type: 'off' }
type Event = Open | Temp | On | Off
declare const events$: Observable<Event>

test('a rule in the object form binds its match', () => {
  events$
    .pipe(
      sequence({
        open: 'open',
        warm: sustained({ of: 'temp', value: (e) => e.v, above: 5, for: '10m' }),
      }),
    )
    .subscribe(({ events }) => {
      expectTypeOf(events.open).toEqualTypeOf<Open>()
      expectTypeOf(events.warm.events.first).toEqualTypeOf<Temp>()
    })
  events$
    .pipe(conjunction({ open: 'open', cycle: sequence({ on: 'on', off: 'off' }) }))
    .subscribe(({ events }) => expectTypeOf(events.cycle.events.on).toEqualTypeOf<On>())
})

test('a rule in the builder binds its match, which conditions see', () => {
  events$
    .pipe(
      sequence((s) =>
        s
          .step('late', absence({ after: 'open', missing: 'off', within: '1m' }))
          .many('cycles', sequence({ on: 'on', off: 'off' }), {
            where: (cycle, { late }) => cycle.events.on.watts > late.events.after.door.length,
            follows: (cycle, [first]) => cycle.events.on.watts > first!.events.on.watts,
          })
          .any({ temp: 'temp', pair: conjunction({ on: 'on', open: 'open' }) })
          .all({ off: 'off', run: sequence((t) => t.many('temps', 'temp')) }),
      ),
    )
    .subscribe(({ events }) => {
      expectTypeOf(events.cycles[0]!.events.off).toEqualTypeOf<Off>()
      expectTypeOf(events.pair?.events.open).toEqualTypeOf<Open | undefined>()
      expectTypeOf(events.temp).toEqualTypeOf<Temp | undefined>()
      expectTypeOf(events.run.events.temps).toEqualTypeOf<Temp[]>()
    })
})

test('a stored rule, and one with policies, contexts or derive', () => {
  const rule = rulesFor<Event>()
  const cycle = rule(sequence({ on: 'on', off: 'off' }), select('last'))
  const watts = rule(
    cycle,
    derive((match) => match.events.on.watts),
  )
  const both = rule(
    sequence({
      cycle,
      watts,
      keyed: detect(
        sequence({ on: 'on', off: 'off' }),
        consume('none'),
        partitionBy((e) => e.type),
      ),
    }),
  )
  events$.pipe(both).subscribe(({ events }) => {
    expectTypeOf(events.cycle.events.on).toEqualTypeOf<On>()
    expectTypeOf(events.watts).toEqualTypeOf<number>()
    expectTypeOf(events.keyed.events.off).toEqualTypeOf<Off>()
  })
})

test('predicates still get the event, beside rules', () => {
  events$
    .pipe(
      sequence({
        any: (e) => (expectTypeOf(e).toEqualTypeOf<Event>(), true),
        cycle: sequence({ on: (e) => e.type === 'on', off: 'off' }),
      }),
    )
    .subscribe(({ events }) => expectTypeOf(events.any).toEqualTypeOf<Event>())
})

test('mistakes are refused', () => {
  const cycle = rulesFor<Event>()(sequence({ on: 'on', off: 'off' }))
  const other = rulesFor<{ type: 'x' }>()(sequence({ x: 'x' }))
  // @ts-expect-error: no such type of event
  events$.pipe(sequence({ open: 'open', cycle: sequence({ on: 'no' }) }))
  // @ts-expect-error: a rule for other events
  events$.pipe(sequence({ open: 'open', other }))
  // @ts-expect-error: a rule can't be negated
  events$.pipe(sequence((s) => s.step('open', 'open').not(cycle).step('off', 'off')))
  // @ts-expect-error: absence tests single events
  events$.pipe(absence({ after: cycle, missing: 'off', within: '1m' }))
})

test('a not takes its own limit', () => {
  events$
    .pipe(
      sequence((s) =>
        s.not('open', { within: '1m' }).step('on', 'on').not('off', { within: '5s' }),
      ),
    )
    .subscribe(({ events }) => expectTypeOf(events).toEqualTypeOf<{ on: On }>())
})
