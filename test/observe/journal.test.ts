import { type OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

const { detect, explain, journal, partitionBy } = cep
type Order = { readonly type: string; readonly id: number }
const ordered = (id: number): Order => ({ type: 'ordered', id })
const paid = (id: number): Order => ({ type: 'paid', id })
const texts = (entries: cep.JournalEntry[]) => entries.map(({ text }) => text)
const byId = partitionBy((e: Order) => e.id)
const unpaid = () =>
  detect(cep.absence<Order>({ after: 'ordered', missing: 'paid', within: '1m' }), byId)

test.each<[string, OperatorFunction<Order, unknown>]>([
  ['absence', unpaid()],
  [
    'sequence',
    detect(
      cep.sequence<Order, { o: 'ordered'; p: 'paid' }>(
        { o: 'ordered', p: 'paid' },
        { within: '1m' },
      ),
      byId,
    ),
  ],
])('%s: says how long after its own deadline an event came', (_, rule) => {
  const log = journal({ subject: 'order' })
  const [late, tied, stray] = [paid(17), paid(18), paid(19)]
  timeline(detect(rule, explain(log)), [
    [0, ordered(17)],
    ['1s', ordered(18)],
    ['61s', tied],
    ['62s', late],
    ['63s', stray],
  ])
  expect(texts(log.why(late))).toContain('order 17: `paid` came 2 s after the deadline')
  expect(texts(log.why(tied))).toContain('order 18: `paid` came on the deadline, which is too late')
  expect(texts(log.why(stray)).at(-1)).toContain('nothing was waiting for it')
})

test('does not blame an old deadline once a new one was kept', () => {
  const log = journal()
  const again = paid(1)
  timeline(detect(unpaid(), explain(log)), [
    [0, ordered(1)],
    ['2m', ordered(1)],
    ['150s', paid(1)],
    ['160s', again],
  ])
  expect(texts(log.why(again)).at(-1)).toContain('nothing was waiting for it')
})

test('says how long after a window an event came', () => {
  const log = journal()
  const event = paid(1)
  const rule = detect(unpaid(), cep.fixedWindow({ from: 0, to: 1000 }), explain(log))
  timeline(rule, [
    [0, ordered(1)],
    [1000 + 5_400_250, event],
  ])
  expect(texts(log.why(event))).toEqual(['`paid` came 1 h 30 min 0.25 s after the window closed'])
})

test('says why one alarm fired, long after its entries have left the journal', () => {
  const log = journal({ subject: 'order', keep: 5 })
  const others = Array.from({ length: 100 }, (_, i) => [i + 1, ordered(100 + i)] as const)
  const rule = detect(
    unpaid(),
    cep.derive(({ key }) => ({ refund: key })),
    explain(log),
  )
  const alarms = timeline(rule, [[0, ordered(17)], ...others], { until: '1h' })
  expect(log.why(alarms[0]![1]).map(({ time, text }) => [time, text])).toEqual([
    [0, 'order 17: `ordered` fitted `after`'],
    [0, 'order 17: a deadline was set for 1 min later'],
    [60_000, 'order 17: a deadline ran out'],
    [60_000, 'order 17: the rule fired'],
  ])
  // Each of the 101 orders has those four entries.
  expect(log.entries().map(({ index }) => index)).toEqual([399, 400, 401, 402, 403])
})

test("keeps other keys' entries out of the last event's story", () => {
  const log = journal()
  const last = ordered(2)
  timeline(detect(unpaid(), explain(log)), [
    [0, ordered(1)],
    [1, last],
  ])
  expect(new Set(log.why(last).map(({ key }) => key))).toEqual(new Set([2]))
})

test('tells a result by its window', () => {
  const log = journal()
  const rule = detect(
    cep.threshold<Order>({ atLeast: 1 }),
    cep.deferred(),
    byId,
    cep.tumblingWindow({ size: '1m' }),
    explain(log),
  )
  const results = timeline(
    rule,
    [
      [0, ordered(1)],
      [1, ordered(2)],
    ],
    { until: '90s' },
  )
  expect(texts(log.why(results[1]![1]))).toEqual([
    'a window opened',
    'key 2: `ordered` was taken into account',
    'a window closed after 1 min',
    'key 2: the rule fired (state "raised", value 1)',
  ])
})

test('follows an alarm back through a network', () => {
  const log = journal()
  const net: OperatorFunction<Order, { rule: string }> = cep.network((n) =>
    n.rule('unpaid', 'source', unpaid()).rule('many', 'unpaid', cep.threshold({ atLeast: 2 })),
  )
  const outputs = timeline(
    detect(net, explain(log)),
    [
      [0, ordered(1)],
      [1, ordered(2)],
    ],
    { until: '2m' },
  )
  const story = texts(log.why(outputs.find(([, { rule }]) => rule === 'many')![1]))
  expect(story).toEqual(
    expect.arrayContaining([
      'unpaid, key 1: `ordered` fitted `after`',
      'unpaid, key 2: the rule fired',
    ]),
  )
  expect(story.at(-1)).toMatch(/^many: the rule fired/)
})

test('bounds the story of an event that takes part for ever', () => {
  const log = journal()
  const beat = ordered(1)
  timeline(detect(cep.silence<Order>({ for: 1, repeat: true }), explain(log)), [[0, beat]], {
    until: 1000,
  })
  const story = log.why(beat)
  expect(story).toHaveLength(50)
  expect([story[0]!.time, story.at(-1)!.time]).toEqual([0, 1000])
})

test('prints each sentence, with your own labels, and takes primitive events', () => {
  const printed: string[] = []
  const log = journal({ print: (text) => printed.push(text), label: (n: number) => `${n} °C` })
  timeline(detect(cep.sometimes<number>({ of: (n) => n > 0, when: () => false }), explain(log)), [
    [0, 21],
    [1, -3],
  ])
  expect(printed).toEqual(['`21 °C` was taken into account', '`-3 °C` fitted no operand'])
  expect(texts(log.why(-3))).toEqual([printed[1]])
  expect(log.why(99)).toEqual([])
})

test('refuses bad options', () => {
  expect(() => journal({ keep: 0 })).toThrow('journal: keep is 0')
  expect(() => explain(undefined as never)).toThrow('Pass a function')
})
