import { describe, expect, test } from 'vitest'
import { deferred, detect, inclusive, limits, lineage, partitionBy } from 'rxjs-cep'
import { rolling, select, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { heldAt, live, NOTHING, type Reading } from './support/patterns.js'
import { reading, replayed, series } from './support/patterns.js'

const value = (e: Reading) => e.v
const n = { aggregate: 'count' } as const
const at = (...times: number[]) => times.map((time) => reading(time, 1))
const counts = (matches: { time: number; value: { n: number } }[]) =>
  matches.map((m) => `${m.value.n}@${m.time}`).join(' ')

test('emits as events arrive, and once the time of their ageing out has passed', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-b------|')
    expectObservable(source.pipe(rolling({ over: 4, stats: { n } }))).toBe('-m-n--o-p-|', {
      m: { value: { n: 1 } },
      n: { value: { n: 2 }, events: { first: 'a@1', last: 'b@3' }, start: 1, end: 3 },
      o: { value: { n: 1 }, start: 3, end: 5 },
      p: { value: { n: 0 }, events: { first: undefined, last: undefined }, start: 7, end: 7 },
    })
    expectSubscriptions(source.subscriptions).toBe('^---------!')
  })
})

test('an event that replaces another at the same moment makes one match', () => {
  const run = (over: Parameters<typeof rolling>[0]['over']) =>
    counts(live(rolling({ over: over!, stats: { n } }), at(0, 5), 20))
  expect(run(5)).toBe('1@0 1@5 0@10')
  expect(run(inclusive(5))).toBe('1@0 2@5 1@5 0@10')
})

test('an empty window has counts and sums of 0, and nothing else', () => {
  const names = 'sum distinct avg min max stddev first last delta rate median p95'.split(' ')
  const stats = Object.fromEntries(names.map((name) => [name, { aggregate: name, value }]))
  const last = live(rolling<Reading>({ over: 5, stats: stats as never }), at(0), 9).at(-1)!
  expect(last.value).toStrictEqual({
    ...Object.fromEntries(names.map((name) => [name, undefined])),
    sum: 0,
    distinct: 0,
  })
})

test('a percentile lies on the line between its two neighbours', () => {
  const stats = {
    least: { aggregate: 'p0', value },
    median: { aggregate: 'median', value },
    high: { aggregate: 'p87.5', value },
    most: { aggregate: 'p100', value },
  } as const
  expect(live(rolling({ stats }), series(40, 10, 80, 20)).at(-1)!.value).toEqual({
    least: 10,
    median: 30,
    high: 65,
    most: 80,
  })
})

test('the mean over time of one value is exactly that value', () => {
  const rule = rolling({ over: 7, stats: { mean: { aggregate: 'timeAvg', value } } })
  const events = [0, 3, 4, 9, 10, 13, 19].map((time) => reading(time, 0.1))
  expect(new Set(live(rule, events, 40).map((m) => m.value.mean))).toEqual(new Set([0.1]))
})

test('an event that one statistic cannot use is in none', () => {
  const invalid: string[] = []
  const rule = rolling({
    stats: { n, total: { aggregate: 'sum', value } },
    onInvalid: (_: Reading, error) => invalid.push(error.message),
  })
  expect(live(rule, series(1, NaN, 2)).at(-1)!.value).toEqual({ n: 2, total: 3 })
  expect(invalid).toEqual([expect.stringMatching(/^rolling: total: the value is NaN/)])
})

describe('every', () => {
  const rule = rolling<Reading>({ over: 10, every: 10, stats: { n } }) as never

  test('covers the time before each multiple, start included, empty or not', () => {
    expect(counts(live(rule, at(0, 9, 10, 35), 40))).toBe('2@10 1@20 0@30 1@40')
  })

  test('includes the end too with an inclusive over', () => {
    const closed = rolling({ over: inclusive(10), every: 10, stats: { n } })
    expect(counts(live(closed, at(1, 10), 25))).toBe('0@0 2@10 1@20')
  })

  test('goes by the epoch, not by the first event of a key', () => {
    const keyed = detect(
      rule,
      partitionBy((e: Reading) => e.key),
    )
    expect(counts(live(keyed as never, at(17), 30))).toBe('1@20 0@30')
  })

  test('does not lose the multiple on which its window ends', () => {
    const windowed = detect(rule, tumblingWindow({ size: 20 }))
    expect(counts(live(windowed as never, at(1, 12, 13, 20), 30))).toBe('1@10 2@20 1@30')
  })

  test('stops at the end of the input', () => {
    expect(counts(replayed(rule, at(1, 12), 'expire'))).toBe('1@10 1@20')
  })
})

test('deferred, it emits once as each window with events closes', () => {
  const rule = detect(rolling({ stats: { n } }), deferred(), tumblingWindow({ size: 10 }))
  expect(counts(live(rule, at(1, 2, 25), 30))).toBe('2@10 1@30')
})

test('lists every event for a rule that records lineage', () => {
  const rule = detect(rolling({ over: { events: 3 }, stats: { n } }), lineage())
  expect(live(rule, at(0, 1, 2, 3)).at(-1)!.events.all).toEqual(at(1, 2, 3))
})

describe('state', () => {
  test('is one expiry for each event, and a key is freed with its last event', () => {
    const rule = rolling({ over: 10, stats: { slow: { aggregate: 'p95', value } } })
    expect(heldAt(rule, at(0, 1, 2), 5)).toEqual({ events: 3, keys: 1, deadlines: 3 })
    expect(heldAt(rule, at(0, 1, 2), 13)).toEqual(NOTHING)
  })

  test('is no event without over, unless a percentile needs them', () => {
    const held = (aggregate: 'avg' | 'median') =>
      heldAt(rolling({ stats: { x: { aggregate, value } } }), at(0, 1, 2), 9).events
    expect([held('avg'), held('median')]).toEqual([0, 3])
  })

  test('a window of n events needs room for only n', () => {
    const rule = detect(rolling({ over: { events: 2 }, stats: { n } }), limits({ events: 2 }))
    expect(counts(live(rule, at(0, 1, 2)))).toBe('1@0 2@1 2@2')
  })
})

test('passes the stock checks', () => {
  checkOperator(rolling({ over: 5, stats: { n, x: { aggregate: 'p90', value } } }), series(1, 2), {
    wait: 9,
  })
})

test.each([
  [{ over: 5 }, /stats is undefined/],
  [{ over: 5, stats: {} }, /stats is \{\}/],
  [{ stats: { x: 'count' } }, /rolling: x got "count"/],
  [{ stats: { x: { aggregate: 'avg' } } }, /rolling: x: value is undefined/],
  [{ stats: { x: { aggregate: 'p999', value } } }, /"p999".*"p99.9"/],
  [{ stats: { x: { aggregate: 'count', over: 5 } } }, /an option is "over"/],
  [{ stats: { n }, over: 0 }, /over is 0/],
  [{ stats: { n }, over: { events: 0 } }, /over: events is 0/],
  [{ stats: { n }, over: { events: 2, inclusive: 5 } }, /an option is "inclusive"/],
  [{ stats: { n }, every: 0 }, /every is 0/],
])('refuses %j', (options, message) => {
  expect(() => rolling(options as never)).toThrow(message)
})

test('refuses policies that it cannot follow', () => {
  expect(() => detect(rolling({ stats: { n } }), select('each'))).toThrow(/does not apply/)
  expect(() => detect(rolling({ stats: { n }, every: 5 }), deferred())).toThrow(/every/)
})
