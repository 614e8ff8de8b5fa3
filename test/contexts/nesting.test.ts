import fc from 'fast-check'
import { type OperatorFunction, toArray } from 'rxjs'
import {
  absence,
  calendarWindow,
  categorize,
  consume,
  cooldown,
  countWindow,
  deferred,
  detect,
  eventTime,
  eventWindow,
  fixedWindow,
  limits,
  maxMatches,
  monitor,
  partitionBy,
  select,
  sequence,
  sessionWindow,
  silence,
  slidingWindow,
  stateWindow,
  tumblingWindow,
} from 'rxjs-cep'
import { checkOperator, type Marble, marbles, timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { arrivals, at, contents, events, replay, SEEDED, spell, streams, type } from './support.js'

type Rule = OperatorFunction<Marble, unknown>

const WINDOWS = {
  fixedWindow: fixedWindow({ from: 2, to: 14 }),
  tumblingWindow: tumblingWindow({ size: 6 }),
  slidingWindow: slidingWindow({ size: 6, every: 4 }),
  calendarWindow: calendarWindow({ zone: 'UTC', to: '00:00:01' }),
  countWindow: countWindow({ size: 3, every: 2 }),
  sessionWindow: sessionWindow({ gap: 3 }),
  eventWindow: eventWindow<Marble, 'a'>({
    open: 'a',
    close: 'x',
    expiresAfter: 7,
    onReopen: 'add',
  }),
  stateWindow: stateWindow<Marble>((e) => e.type !== 'x'),
} as Record<string, (rule: Rule) => Rule>
const CONTEXTS = {
  ...WINDOWS,
  partitionBy: partitionBy<Marble, number>((e) => e.at % 2),
  categorize: categorize<Marble, string>({ all: () => true, a: 'a' }),
} as Record<string, (rule: Rule) => Rule>
const WRAPPERS = {
  ...CONTEXTS,
  cooldown: cooldown(4),
  maxMatches: maxMatches(2),
} as typeof CONTEXTS

const noX = absence<Marble>({ missing: 'x' })
const aThenB = sequence<Marble, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }, { within: 5 })

describe('order matters', () => {
  const reports = (rule: OperatorFunction<Marble, { key: string }>) =>
    timeline(rule, arrivals('a@1 b@6'), { until: 15 }).map(([time, { key }]) => `${key}@${time}`)
  const window = tumblingWindow<Marble>({ size: 5 })

  test('a window inside partitionBy exists for every known key', () => {
    const rule = detect(noX, window, partitionBy(type))
    expect(reports(rule)).toEqual(['a@5', 'a@10', 'b@10', 'a@15', 'b@15'])
  })

  test("partitionBy inside a window knows only that window's keys, and those expected", () => {
    expect(reports(detect(noX, partitionBy(type), window))).toEqual(['a@5', 'b@10'])
    const expecting = partitionBy(type, { keys: ['b'] })
    expect(reports(detect(noX, expecting, window))).toEqual(['b@5', 'a@5', 'b@10', 'b@15'])
  })
})

describe('a window inside another', () => {
  test('is clipped when the outer one closes, and names itself on the match', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot('-o-a-b-c-d|')
      const rule = detect(
        contents(),
        tumblingWindow({ size: 4 }),
        eventWindow({ open: 'o', close: 'c' }),
      )
      expectObservable(source.pipe(rule)).toBe('----m--n--|', {
        m: { events: 'o a', window: { start: 0, end: 4 } },
        n: { events: 'b', window: { start: 4, end: 7 }, end: 7 },
      })
      expectSubscriptions(source.subscriptions).toBe('^---------!')
    })
  })

  test('is discarded with it', () => {
    const outer = eventWindow<Marble, 'o'>({ open: 'o', discard: 'x' })
    const rule = detect(contents(), sessionWindow({ gap: 9 }), outer)
    expect(timeline(rule, arrivals('o@0 x@1'), { until: 20 })).toEqual([])
  })

  test('reports once when both end together, and not on an empty one cut off as it starts', () => {
    const ends = (outer: (rule: Rule) => Rule) =>
      timeline(outer(detect(noX, tumblingWindow({ size: 4 }))), arrivals('o@0 c@8'), {
        until: 11,
      }).map(([time]) => time)
    expect(ends(tumblingWindow({ size: 8 }))).toEqual([4, 8])
    expect(ends(eventWindow<Marble, 'o'>({ open: 'o', close: 'c' }))).toEqual([4, 8])
  })

  test('keeps the events of one that is cut off as it starts', () => {
    const rule = detect(contents(), tumblingWindow({ size: 4 }), countWindow({ size: 2 }))
    const found = timeline(rule, arrivals('a@3 b@4'))
    expect(found.map(([, match]) => spell(match.events.all))).toEqual(['a@3', 'b@4'])
  })
})

test('windows that hold nothing keep no key', () => {
  const health = monitor()
  const rule = detect(
    aThenB,
    slidingWindow({ size: 100, every: 50 }),
    partitionBy(() => 0),
    health,
  )
  const held = (input: string, until: number) => {
    timeline(rule, arrivals(input), { complete: false, until })
    const { keys, windows } = health.figures()
    return [keys, windows]
  }
  expect(held('a@0', 4)).toEqual([1, 2])
  expect(held('a@0', 5)).toEqual([0, 0])
  expect(held('a@0 b@1', 1)).toEqual([0, 0])
})

describe('any nesting', () => {
  const names = fc.uniqueArray(fc.constantFrom(...Object.keys(WRAPPERS)), { maxLength: 4 })
  const nest = (pattern: Rule, list: string[]) =>
    list.reduce((r, name) => WRAPPERS[name]!(r), pattern)
  const patterns = fc.constantFrom<Rule>(aThenB, noX, contents(), silence({ for: 2 }), toArray())
  const undated = (output: unknown) => ({ ...(output as object), detectedAt: 0 })

  test('gives the same on both clocks, and holds nothing after completion', () => {
    const check = fc.property(patterns, names, streams('aabx'), (pattern, list, stream) => {
      const health = monitor()
      const rule = detect(nest(pattern, list), health)
      const live = timeline(
        rule,
        stream.map((event) => [event.at, event]),
      )
      const replayed = replay(stream, detect(rule, eventTime(at, { start: 0, lateness: 3 })))
      expect(replayed.map(undated)).toEqual(live.map(([, output]) => undated(output)))
      expect(health.figures()).toMatchObject({ events: 0, keys: 0, windows: 0, deadlines: 0 })
    })
    fc.assert(check, { ...SEEDED, numRuns: 600 })
  })

  test('gives the same inside a key, where idle instances are dropped', () => {
    const check = fc.property(patterns, names, streams('aabx'), (pattern, list, stream) => {
      const unkeyed = list.filter((name) => name !== 'partitionBy')
      const run = (rule: Rule) =>
        replay(stream, detect(rule, eventTime(at))).map((m) => ({ ...(m as object), key: 0 }))
      const rule = nest(pattern, unkeyed)
      expect(
        run(
          detect(
            rule,
            partitionBy(() => 0),
          ),
        ),
      ).toEqual(run(rule))
    })
    fc.assert(check, { ...SEEDED, numRuns: 600 })
  })
})

test.each(Object.keys(WRAPPERS))('%s passes the stock checks', (name) => {
  const sample = events('a@0 a@2 b@2 b@4 x@4 a@6 b@6 x@8')
  checkOperator(WRAPPERS[name]!(aThenB), sample, { wait: 10 })
  checkOperator(detect(WRAPPERS[name]!(aThenB), eventTime(at, { lateness: 1 })), sample)
})

test.each(Object.keys(CONTEXTS))('%s refuses to be out of order', (name) => {
  const context = CONTEXTS[name]!
  const inside = context(aThenB) as typeof aThenB
  const message = `comes after ${name}. Move it before every context.`
  expect(() => detect(inside, select('last'))).toThrow(`select ${message}`)
  expect(() => detect(inside, consume('none'))).toThrow(`consume ${message}`)
  expect(() => detect(inside, deferred())).toThrow(`deferred ${message}`)
  expect(() => detect(inside, limits({ keys: 1 }))).toThrow(`limits ${message}`)
  expect(() => context(detect(aThenB, eventTime(at)))).toThrow(
    `${name} comes after eventTime. Move eventTime to the end.`,
  )
})
