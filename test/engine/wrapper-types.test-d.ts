import { flow } from 'fp-ts/lib/function.js'
import { filter, type Observable, type ObservedValueOf, type OperatorFunction, pipe } from 'rxjs'
import {
  consume,
  type Context,
  cooldown,
  detect,
  eventTime,
  limits,
  type Match,
  partitionBy,
  type Policy,
  rulesFor,
  select,
  sequence,
  type SequenceBuilder,
  type TimeWindow,
  tumblingWindow,
  type Wrapper,
} from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'

type Open = { type: 'open'; user: string; at: number }
type Buy = { type: 'buy'; user: string; at: number; total: number }
type Event = Open | Buy
type Pair = Match<{ a: Open; b: Buy }>
type Out<Rule> = Rule extends OperatorFunction<Event, infer A> ? A : never

declare const events$: Observable<Event>
const rule = rulesFor<Event>()
const pair = rule(sequence({ a: 'open', b: 'buy' }))

test('a stored select or consume keeps the types', () => {
  const [last, lastOpen] = [select('last'), select({ a: 'last' })]
  const [none, buys, twice] = [consume('none'), consume(['b']), consume({ uses: 2 })]
  const found$ = events$.pipe(
    detect(
      sequence({ a: 'open', b: 'buy' }),
      last,
      none,
      partitionBy((e) => e.user),
    ),
  )
  expectTypeOf<ObservedValueOf<typeof found$>>().toEqualTypeOf<Pair & { readonly key: string }>()
  expectTypeOf(rule(pair, lastOpen, buys)).toEqualTypeOf<OperatorFunction<Event, Pair>>()
  expectTypeOf(detect(pair, twice)).toEqualTypeOf<OperatorFunction<Event, Pair>>()
  expectTypeOf(last(pair)).toEqualTypeOf<OperatorFunction<Event, Pair>>()
})

test('pipe and flow join policies and contexts, to be stored', () => {
  const byUser = partitionBy((e: Event) => e.user)
  const piped = pipe(select('last'), byUser)
  const flowed = flow(
    cooldown('5m'),
    partitionBy((e: { user: string }) => e.user),
  )
  const long = pipe(
    limits({ events: 5 }),
    consume('none'),
    tumblingWindow({ size: '1h' }),
    byUser,
    eventTime((e: { at: number }) => e.at),
  )
  const found$ = events$.pipe(detect(sequence({ a: 'open', b: 'buy' }), piped))
  expectTypeOf<ObservedValueOf<typeof found$>>().toEqualTypeOf<Pair & { readonly key: string }>()
  const [one, two] = [rule(pair, flowed), detect(pair, long)]
  expectTypeOf<Out<typeof one>>().toEqualTypeOf<Pair & { readonly key: string }>()
  expectTypeOf<Out<typeof two>['window']>().toEqualTypeOf<TimeWindow>()
  expectTypeOf<Out<typeof two>['events']>().toEqualTypeOf<Pair['events']>()
})

test('pipe and flow join them in place', () => {
  const piped = rule(
    pair,
    pipe(
      select('last'),
      partitionBy((e) => e.user),
    ),
  )
  const flowed$ = events$.pipe(
    detect(
      sequence({ a: 'open', b: 'buy' }),
      flow(
        cooldown('1m'),
        partitionBy((e) => e.user),
      ),
    ),
  )
  expectTypeOf<Out<typeof piped>>().toEqualTypeOf<Pair & { readonly key: string }>()
  expectTypeOf<ObservedValueOf<typeof flowed$>>().toEqualTypeOf<Pair & { readonly key: string }>()
})

test('a stored context for other events does not compile', () => {
  const bySensor = partitionBy((e: { sensor: string }) => e.sensor)
  // @ts-expect-error these events have no sensor
  rule(pair, bySensor)
  // @ts-expect-error these events have no sensor
  rule(pair, pipe(select('last'), bySensor))
  // @ts-expect-error these events have no sensor
  events$.pipe(bySensor(pair))
})

test('wrappers can be annotated, and used in generic code', () => {
  const last: Wrapper<Event, Pair, Pair> = select<Event, Pair>('last')
  const quiet: Policy<Event> = cooldown('1m')
  const byUser: Context<Event, { readonly key: string }> = partitionBy((e) => e.user)
  const same: Policy<Event> = (inner) => quiet(inner)
  const own: Policy<Event> = (inner) => (source) =>
    source.pipe(
      filter((e) => e.at > 0),
      inner,
    )
  const joined: Context<Event, { readonly key: string }> = (inner) => byUser(quiet(inner))
  const spelt: Policy<Event> = <A, Some extends Event>(inner: OperatorFunction<Some, A>) => inner
  const nested: Policy<Event> = (inner) => detect(inner, cooldown('1m'))
  const keyed: Context<Event, { readonly key: string }> = (inner) =>
    detect(
      inner,
      cooldown('1m'),
      partitionBy((e) => e.user),
    )
  rule(pair, keyed)
  rule(pair, own, joined, spelt, nested)
  const tuned = <E, M extends Match>(inner: OperatorFunction<E, M>): OperatorFunction<E, M> =>
    detect(inner, select('last'), consume('none'), cooldown('1m'))
  const used = <E, M extends Match<{ a: E }>>(inner: OperatorFunction<E, M>) =>
    detect(inner, consume(['a']))
  const found = rule(used(tuned(pair)), last, same, byUser)
  expectTypeOf<Out<typeof found>['events']>().toEqualTypeOf<Pair['events']>()
})

test('a sequence takes type arguments in either form', () => {
  expectTypeOf(sequence<Event, { a: 'open'; b: 'buy' }>({ a: 'open', b: 'buy' })).toEqualTypeOf(
    pair,
  )
  expectTypeOf(sequence<Event, { a: Open[] }>((s) => s.many('a', 'open'))).toEqualTypeOf<
    OperatorFunction<Event, Match<{ a: Open[] }>>
  >()
  const twice = <E>(fits: (event: E) => boolean): OperatorFunction<E, Match<{ a: E; b: E }>> =>
    sequence((s) => s.step('a', fits).step('b', fits))
  const once = <E>(fits: (event: E) => boolean) => sequence<E, { a: E }>((s) => s.step('a', fits))
  const plain = <E>(fits: (event: E) => boolean): OperatorFunction<E, Match<{ a: E }>> =>
    sequence({ a: fits })
  const built = <E, Events>(
    build: (s: SequenceBuilder<E, {}>) => SequenceBuilder<E, Events>,
  ): OperatorFunction<E, Match<Events>>[] => [sequence(build), sequence<E, Events>(build)]
  built<Event, { a: Open }>((s) => s.step('a', 'open'))
  events$.pipe(
    twice((e) => e.at > 0),
    once((m) => m.end > 0),
    plain((m) => m.end > 0),
  )
})
