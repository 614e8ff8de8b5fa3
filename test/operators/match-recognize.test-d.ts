import * as t from 'io-ts'
import type { Observable } from 'rxjs'
import {
  derive,
  detect,
  eventTime,
  limits,
  matchRecognize,
  partitionBy,
  type RowContext,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Tick = { type: 'tick'; symbol: string; price: number; at: number }
type Halt = { type: 'halt'; symbol: string; at: number }
type Market = Tick | Halt

declare const ticks$: Observable<Tick>
declare const market$: Observable<Market>
declare const text: string

test('each name of the pattern is a list, in conditions and in the match', () => {
  ticks$
    .pipe(
      matchRecognize({
        pattern: 'start down+ up+',
        define: {
          down: (e, { previous }) => {
            expectTypeOf(previous).toEqualTypeOf<Tick | undefined>()
            return previous !== undefined && e.price < previous.price
          },
          up: (e, { events }) => {
            expectTypeOf<keyof typeof events>().toEqualTypeOf<'start' | 'down' | 'up'>()
            expectTypeOf(events.down).toEqualTypeOf<readonly Tick[]>()
            return e.price > events.down.at(-1)!.price
          },
        },
        skip: { last: 'up' },
        within: '1d',
      }),
    )
    .subscribe(({ events, all }) => {
      expectTypeOf(events).toEqualTypeOf<{ start: Tick[]; down: Tick[]; up: Tick[] }>()
      expectTypeOf(all[0]!.name).toEqualTypeOf<'start' | 'down' | 'up'>()
    })
})

test('names are told from quantifiers, counts, permute and white space', () => {
  const pattern = `(a1|b_2)*?c{2,13}d??
    permute(e,f{,3})\tPERMUTE (permuted, größe+)`
  ticks$.pipe(matchRecognize({ pattern })).subscribe(({ events }) => {
    expectTypeOf<keyof typeof events>().toEqualTypeOf<
      'a1' | 'b_2' | 'c' | 'd' | 'e' | 'f' | 'permuted' | 'größe'
    >()
  })
})

test('a long pattern is read', () => {
  type Ten<Text extends string> =
    `${Text}${Text}${Text}${Text}${Text}${Text}${Text}${Text}${Text}${Text}`
  const pattern = text as `${Ten<Ten<'(rising | falling)+ level{2,3} '>>}end`
  ticks$.pipe(matchRecognize({ pattern })).subscribe(({ events }) => {
    expectTypeOf<keyof typeof events>().toEqualTypeOf<'rising' | 'falling' | 'level' | 'end'>()
  })
})

test('every kind of operand narrows its list, and the name narrows an entry of all', () => {
  const Halted = t.type({ type: t.literal('halt') })
  market$
    .pipe(
      matchRecognize({
        pattern: 'type fields codec list guard seeing plain free',
        define: {
          type: 'tick',
          fields: { type: 'halt' },
          codec: Halted,
          list: ['halt', (e, { previous }) => e.symbol === previous?.symbol],
          guard: (e): e is Tick => e.type === 'tick',
          seeing: (e, { previous }): e is Tick => e.type === 'tick' && !previous,
          plain: (e) => e.at > 0,
        },
      }),
    )
    .subscribe(({ events, all }) => {
      expectTypeOf(events).toEqualTypeOf<{
        type: Tick[]
        fields: Halt[]
        codec: Halt[]
        list: Market[]
        guard: Tick[]
        seeing: Tick[]
        plain: Market[]
        free: Market[]
      }>()
      for (const row of all) if (row.name === 'type') expectTypeOf(row.event).toEqualTypeOf<Tick>()
    })
})

test('the event type is inferred through detect', () => {
  ticks$
    .pipe(
      detect(
        matchRecognize({ pattern: 'low high+', define: { high: (e) => e.price > 5 } }),
        limits({ steps: 100 }),
        partitionBy((e) => e.symbol),
        derive(({ key, events, all }) => ({ key, top: events.high[0]!.price, size: all.length })),
        eventTime((e) => e.at),
      ),
    )
    .subscribe((found) => {
      expectTypeOf(found).toExtend<{ key: string; top: number; size: number }>()
      expectTypeOf(found.top).toBeNumber()
    })
})

test('a condition can be written apart, and shared between patterns', () => {
  const up = (e: Tick, { previous }: RowContext<Tick>) => e.price > (previous?.price ?? Infinity)
  const few = (_: Tick, { events }: RowContext<Tick, 'few'>) => events.few.length < 3
  ticks$
    .pipe(matchRecognize({ pattern: 'few+ up+', define: { up, few } }))
    .subscribe(({ events }) => expectTypeOf(events).toEqualTypeOf<{ few: Tick[]; up: Tick[] }>())
})

test('a pattern that is only known to be a string takes any name', () => {
  ticks$
    .pipe(
      matchRecognize({ pattern: text, define: { a: (e) => e.price > 0 }, skip: { first: 'b' } }),
    )
    .subscribe(({ events }) => expectTypeOf(events.other).toEqualTypeOf<Tick[] | undefined>())
})

test('a name that is not in the pattern is an error', () => {
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'down up', define: { dwon: 'tick' } }))
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'down up', define: { up: 'tick', dwon: 'tick' } }))
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'down up', define: { up: (e) => !e, dwon: () => true } }))
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'down up', skip: { last: 'pu' } }))
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'a', define: { a: (_, { events }) => !events.b } }))
  // @ts-expect-error
  ticks$.pipe(matchRecognize({ pattern: 'down up' })).subscribe(({ events }) => events.dwon)
})

test('a wrong operand or skip is an error', () => {
  // @ts-expect-error
  market$.pipe(matchRecognize({ pattern: 'a', define: { a: { type: 'tick', prise: 1 } } }))
  // @ts-expect-error
  market$.pipe(matchRecognize({ pattern: 'a', define: { a: 'tock' } }))
  // @ts-expect-error
  market$.pipe(matchRecognize({ pattern: 'a', define: { a: (e) => e.price > 0 } }))
  // @ts-expect-error
  market$.pipe(matchRecognize({ pattern: 'a b', skip: { first: 'a', last: 'b' } }))
})
