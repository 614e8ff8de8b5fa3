import type { Observable, OperatorFunction } from 'rxjs'
import {
  definePattern,
  detect,
  type Finding,
  type Match,
  type Operand,
  partitionBy,
  type PatternDefinition,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Open = { type: 'open'; door: string }
type Shut = { type: 'shut'; door: string; force: number }
type Event = Open | Shut
type Found =
  | { kind: 'opened'; events: { open: Open } }
  | { kind: 'slammed'; events: { shut: Shut }; force: number }

declare const events$: Observable<Event>
declare const isShut: (event: Event) => event is Shut
declare const anyOperand: Operand<Event> | undefined
const base = { name: 'doors', initial: () => ({}) }

test('an output that is a union stays one, under a context too', () => {
  const doors = definePattern<Event, {}, Found>({
    ...base,
    onEvent(_, e, { emit }) {
      if (e.type === 'open') emit({ kind: 'opened', events: { open: e } })
      else emit({ kind: 'slammed', events: { shut: e }, force: e.force })
    },
  })
  events$
    .pipe(
      detect(
        doors,
        partitionBy((e) => e.door),
      ),
    )
    .subscribe((match) => {
      expectTypeOf(match.key).toEqualTypeOf<string>()
      if (match.kind === 'opened') expectTypeOf(match.events).toEqualTypeOf<{ open: Open }>()
      else expectTypeOf(match.force).toEqualTypeOf<number>()
    })
})

test('of narrows the event of onEvent', () => {
  events$.pipe(
    definePattern({
      name: 'inferred',
      of: { type: 'shut' },
      initial: () => ({ total: 0 }),
      onEvent(state, e) {
        expectTypeOf(e).toEqualTypeOf<Shut>()
        expectTypeOf(state).toEqualTypeOf<{ total: number }>()
      },
    }),
  )
  const spelt = definePattern<Event, {}, Found>({
    ...base,
    of: 'shut',
    onEvent: (_, e) => expectTypeOf(e).toEqualTypeOf<Shut>(),
  })
  events$.pipe(spelt)
  definePattern<Event, {}, Found, typeof isShut>({
    ...base,
    of: isShut,
    onEvent: (_, e) => expectTypeOf(e).toEqualTypeOf<Shut>(),
  })
})

test('an of that tells nothing leaves the event as it is', () => {
  definePattern<Event, {}>({
    ...base,
    of: anyOperand,
    onEvent: (_, e) => expectTypeOf(e).toEqualTypeOf<Event>(),
  })
  definePattern<Event, {}>({
    ...base,
    of: (e) => e.door > 'a',
    onEvent: (_, e) => expectTypeOf(e).toEqualTypeOf<Event>(),
  })
  events$.pipe(
    definePattern({
      ...base,
      of: (e) => e.door > 'a',
      onEvent: (_, e) => expectTypeOf(e).toEqualTypeOf<Event>(),
    }),
  )
  // @ts-expect-error no such type
  definePattern<Event, {}>({ ...base, of: 'shot', onEvent() {} })
})

test('generic code can define a pattern', () => {
  const echo = <E>(of?: Operand<E>): OperatorFunction<E, Match<{ e: E }>> =>
    definePattern<E, {}, { events: { e: E } }>({
      ...base,
      of,
      onEvent: (_, e, { emit }) => emit({ events: { e } }),
    })
  const define = <E, F extends Finding>(
    definition: PatternDefinition<E, {}, F>,
  ): OperatorFunction<E, Match<F['events']>> => definePattern(definition)
  events$.pipe(echo('open'), define({ ...base, onEvent() {} }))
})
