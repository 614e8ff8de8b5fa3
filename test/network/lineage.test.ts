import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { filter, map, Subject } from 'rxjs'
import {
  absence,
  andThen,
  caused,
  conjunction,
  derive,
  detect,
  eventTime,
  eventWindow,
  lineage,
  type Lineage,
  lineageOf,
  network,
  type NetworkBuilder,
  only,
  sequence,
  threshold,
} from 'rxjs-cep'
import { expect, test } from 'vitest'
import { type Event, events, named, over, rename, spell } from './support.js'

const onTime = eventTime((e: Event) => e.at)

/** As `rule(cause cause)`, with a raw event as `a@1`. */
function written({ event, rule, causes }: Lineage): string {
  return rule === undefined ? spell([event as Event]) : `${rule}(${causes.map(written).join(' ')})`
}
const trees = (outputs: unknown[]): string[] => outputs.map(lineageOf).map(written)

const diamond = network((n: NetworkBuilder<Event>) =>
  n
    .rule('pair', 'source', named('P', sequence({ a: 'a', b: 'b' })))
    .rule('late', 'source', named('L', absence({ after: 'a', missing: 'c', within: 5 })))
    .rule('both', ['pair', 'late'], named('B', conjunction({ p: 'P', l: 'L' }))),
)

test('gives the tree of rules and raw events, from an event or from its output', () => {
  const last = over('a@1 z@2 b@3 z@9', detect(diamond, lineage(), onTime)).at(-1)!
  expect(trees([last.event, last])).toEqual(Array(2).fill('both(pair(a@1 b@3) late(a@1))'))
  expect(lineageOf(last.event)).toMatchObject({
    time: 6,
    causes: [{ time: 3, event: { type: 'P' } }, { time: 6 }],
  })
})

test('says whether one event caused another', () => {
  const [a, z, b, end] = events('a@1 z@2 b@3 z@9')
  const [pair, late, both] = over([a!, z!, b!, end!], detect(diamond, lineage(), onTime)).map(
    ({ event }) => event,
  )
  const causesOf = (effect: unknown) =>
    [a, z, b, end, pair, late, both].filter((cause) => caused(cause, effect))
  expect([a, pair, late, both].map(causesOf)).toEqual([[], [a, b], [a], [a, b, pair, late]])
})

test('is opt-in, and changes no output', () => {
  const plain = over('a@1 b@3 z@9', detect(diamond, onTime))
  expect(plain.map(({ event }) => lineageOf(event).causes)).toEqual([[], [], []])
  expect(over('a@1 b@3 z@9', detect(diamond, lineage(), onTime))).toStrictEqual(plain)
})

test('covers the whole rule wherever it stands', () => {
  const pair = sequence<Event, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
  expect(trees(over('a@1 b@2', named('P', detect(pair, lineage()))))).toEqual(['sequence(a@1 b@2)'])
  const next = detect(threshold<Event>({ atLeast: 1 }), lineage())
  expect(trees(over('a@1 b@2', detect(named('P', pair), andThen(next))))).toEqual([
    'threshold(sequence(a@1 b@2))',
  ])
})

test('reaches across separate pipes', () => {
  const outputs = over('a@1', (source) =>
    source.pipe(detect(rename('a', 'b'), lineage()), detect(rename('b', 'c'), lineage())),
  )
  expect(trees(outputs)).toEqual(['sequence(sequence(a@1))'])
})

test('lists every event of a threshold, once and in order', () => {
  const rule = detect(threshold<Event>({ atLeast: 3, over: 5 }), lineage(), onTime)
  expect(trees(over('a@0 a@5 b@6 c@7', rule))).toEqual(['threshold(a@5 b@6 c@7)'])
})

test('includes the event that opened the window', () => {
  const rule = detect(
    absence<Event>({ missing: 'bid' }),
    eventWindow({ open: 'open', expiresAfter: 5 }),
    lineage(),
    onTime,
  )
  expect(trees(over('open@1 z@9', rule))).toEqual(['absence(open@1)'])
})

test('an event that is passed on keeps its lineage, and a mapped one has its input as cause', () => {
  const rule = network((n: NetworkBuilder<Event>) =>
    n
      .rule(
        'raw',
        'source',
        filter((e) => e.type === 'a'),
      )
      .rule(
        'mapped',
        'raw',
        map((e) => ({ ...e })),
      )
      .rule('kept', 'mapped', only('a'))
      .rule(
        'picked',
        'kept',
        detect(
          sequence({ e: 'a' }),
          derive((m) => m.events.e),
          andThen(filter(() => true)),
        ),
      ),
  )
  expect(trees(over('a@1', detect(rule, lineage())).map(({ event }) => event))).toEqual([
    'a@1',
    ...Array(3).fill('mapped(a@1)'),
  ])
})

test('an event that is an array is one cause', () => {
  const rule = detect(
    map((e: Event) => [e.at, e.at]),
    andThen(sequence({ row: () => true })),
    lineage(),
  )
  expect(lineageOf(over('a@1', rule)[0]).causes).toMatchObject([
    { event: [1, 1], causes: [{ event: { type: 'a' } }] },
  ])
})

test('fails where a derived event is no object, and its lineage would be lost', () => {
  const rule = detect(
    map((e: Event) => e.at),
    andThen(sequence({ n: () => true })),
    lineage(),
  )
  expect(() => over('a@1', rule)).toThrow(/only an object can carry lineage/)
})

test('keeps the causes as long as the derived event, and no longer', async () => {
  setFlagsFromString('--expose-gc')
  const gc = runInNewContext('gc') as () => void
  const isAlive = async (ref: WeakRef<object>): Promise<boolean> => {
    await new Promise((resolve) => setTimeout(resolve))
    gc()
    return ref.deref() !== undefined
  }
  const source = new Subject<Event>()
  const kept: Event[] = []
  const subscription = source
    .pipe(detect(rename('a', 'b'), andThen(rename('b', 'c')), lineage()))
    .subscribe((event) => kept.push(event))
  const send = (at: number): WeakRef<Event> => {
    const event = { type: 'a', at }
    source.next(event)
    return new WeakRef(event)
  }
  const first = send(1)
  send(2)
  expect(await isAlive(first)).toBe(true)
  kept.length = 0
  expect(await isAlive(first)).toBe(false)
  subscription.unsubscribe()
})
