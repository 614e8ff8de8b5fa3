import { concatWith, from, NEVER, type OperatorFunction, tap } from 'rxjs'
import * as cep from 'rxjs-cep'
import { checkpoint, detect, eventTime, limits, partitionBy } from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { collect, memoryStore } from '../checkpoint/support.js'
import { replay } from '../contexts/support.js'

interface Order {
  type: 'ordered' | 'paid' | 'tick'
  key: string
  at: number
}

const unpaid = cep.absence<Order, 'ordered', 'paid'>({
  after: 'ordered',
  missing: 'paid',
  within: 50,
})
const byKey = partitionBy((e: Order) => e.key)
const at = (e: Order) => e.at
const others = Array.from({ length: 100 }, (_, index) => `k${index}`)
const all = (type: Order['type'], time: number) =>
  others.map((key): Order => ({ type, key, at: time }))
const flood = (count: number, time: number) =>
  Array.from({ length: count }, (): Order => ({ type: 'ordered', key: 'flood', at: time }))
const ticks = [...others, 'flood'].map((key): Order => ({ type: 'tick', key, at: 1000 }))
const victims = (matches: { key: unknown }[]) =>
  matches.map(({ key }) => key).filter((key) => key !== 'flood')

describe.each([
  ['one clock', {}],
  ['a clock for each key', { clockBy: (e: Order) => e.key }],
])('one key floods, with %s', (_, clocks) => {
  function run(events: Order[], lateness: number) {
    const refused: Order[] = []
    const health = cep.monitor()
    const rule = detect(
      unpaid,
      limits<Order>({ events: 500, onOverflow: (e) => refused.push(e) }),
      byKey,
      health,
      eventTime(at, { ...clocks, lateness }),
    )
    const isWithinLimit = () => expect(health.figures().events).toBeLessThanOrEqual(500)
    const source = from([...events, ...ticks]).pipe(tap(isWithinLimit), concatWith(NEVER))
    return { found: collect(source.pipe(rule)), refused }
  }

  test('the events of others that wait for lateness are untouched', () => {
    const events = [...all('ordered', 0), ...flood(600, 20), ...all('paid', 21), ...flood(600, 22)]
    const { found, refused } = run(events, 10)
    expect(victims(found)).toEqual([])
    expect(new Set(refused.map(({ key }) => key))).toEqual(new Set(['flood']))
    // Each event of the flood either raised its alarm or was reported.
    expect(found.length + refused.length).toBe(1200)
  })

  test.each([0, 10])(
    'others raise their alarms though it came first, with lateness %i',
    (lateness) => {
      const events = [...flood(600, 0), ...flood(1, 15), ...all('ordered', 16)]
      const { found, refused } = run(events, lateness)
      expect(victims(found)).toEqual(others)
      expect(new Set(refused.map(({ key }) => key))).toEqual(new Set(['flood']))
    },
  )
})

test('a key that gives way is named, also after a restart and inside a network', () => {
  const store = memoryStore()
  const told: unknown[] = []
  const onOverflow = (e: Order, { message }: Error) => told.push(e.key, message)
  const member = detect(unpaid, limits<Order>({ events: 9, onOverflow }))
  const net = cep.network<Order, object>((n) => n.rule('unpaid', 'source', member))
  const rule = detect(net, byKey, eventTime(at), checkpoint(store))
  const live = (events: Order[]) => collect(from(events).pipe(concatWith(NEVER), rule))
  live(flood(9, 0))
  expect(live([all('ordered', 1)[0]!, ticks[0]!])).toMatchObject([{ value: { key: 'k0' } }])
  expect(told).toEqual(['flood', expect.stringContaining('key "flood" lost the 9 that it held')])
})

test('keys give way in the order in which they were chosen, whatever other deadlines wait', () => {
  const counted = (over: number) => cep.rolling({ over, stats: { n: { aggregate: 'count' } } })
  // Each entry is a key and a time. A broadcast, marked c, passes the limit many times at once.
  const events =
    '5@0 2@0 13@0 7@0 4@1 24@1 9@1 26@1 c@1 16@1 1@2 10@2 20@2 29@3 c@3 c@3 27@3 28@4 14@4 0@4 c@4 c@5'
      .split(' ')
      .map((entry) => entry.split('@'))
      .map(([key, time]) => ({ type: key, key, at: Number(time) }))
  const toldBeside = (neighbour: OperatorFunction<unknown, unknown>) => {
    const told: string[] = []
    const limited = detect(
      counted(3),
      limits({ events: 85, onOverflow: (_, { message }) => told.push(message) }),
      cep.categorize({ x: () => true, y: () => true }),
      partitionBy((e) => e.key, { broadcast: 'c' }),
    )
    const net = cep.network((n) =>
      n.rule('other', 'source', neighbour).rule('limited', 'source', limited),
    )
    collect(from(events).pipe(detect(net, eventTime(at))))
    return told
  }
  const alone = toldBeside(counted(Infinity))
  expect(alone.join()).toMatch(/lost the/)
  expect(toldBeside(counted(30))).toEqual(alone)
  expect(toldBeside(cep.absence({ after: () => true, missing: 'x', within: 30 }))).toEqual(alone)
})

test('where no key holds more than the newcomer would, the newcomer is refused', () => {
  const refused: string[] = []
  const limit = limits<Order>({ events: 99, onOverflow: (e) => refused.push(e.key) })
  const found = replay(
    [...all('ordered', 0), ticks[0]!],
    detect(unpaid, limit, byKey, eventTime(at)),
  )
  expect([found.length, refused]).toEqual([99, ['k99']])
})

test('a key that opens too many windows gives way too', () => {
  const refused = new Set<string>()
  const rule = detect(
    cep.sequence<Order, { paid: 'paid' }>({ paid: 'paid' }),
    limits<Order>({ windows: 150, onOverflow: (e) => refused.add(e.key) }),
    cep.eventWindow({ open: 'ordered', close: 'tick', onReopen: 'add' }),
    byKey,
  )
  const found = replay([...flood(200, 0), ...all('ordered', 1), ...all('paid', 2)], rule)
  expect([victims(found), refused]).toEqual([others, new Set(['flood'])])
})
