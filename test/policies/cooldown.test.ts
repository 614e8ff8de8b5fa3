import fc from 'fast-check'
import { delay, map } from 'rxjs'
import {
  absence,
  cooldown,
  derive,
  detect,
  eventTime,
  explain,
  inclusive,
  monitor,
  occursAt,
  partitionBy,
  silence,
  tumblingWindow,
} from 'rxjs-cep'
import { type Marble, marbles, timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import { arrivals, at, echo, events, replay, SEEDED, streams, type } from '../contexts/support.js'

test('runs from the last match let out, and ends just before one exactly on its end', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-b-c-d-e|')
    expectObservable(source.pipe(detect(echo(), cooldown(4)))).toBe('-m---n---o|', {
      m: 'a',
      n: 'c',
      o: 'e',
    })
    expectSubscriptions(source.subscriptions).toBe('^---------!')
  })
})

test('is per key before partitionBy, and global after it', () => {
  marbles(({ hot, expectObservable }) => {
    const source = hot('abab|')
    expectObservable(source.pipe(detect(echo(), cooldown(3), partitionBy(type)))).toBe('mm--|')
    expectObservable(source.pipe(detect(echo(), partitionBy(type), cooldown(3)))).toBe('m--m|')
  })
})

test('keeps a key until it is over, and needs no deadline outside a key', () => {
  const health = monitor()
  const held = (rule: ReturnType<typeof echo<Marble>>, until: number) => {
    timeline(detect(rule, health), arrivals('a@0'), { until, complete: false })
    return health.figures()
  }
  const quiet = detect(echo(), cooldown(5))
  expect(held(detect(quiet, partitionBy(type)), 4).keys).toBe(1)
  expect(held(detect(quiet, partitionBy(type)), 5)).toMatchObject({ keys: 0, deadlines: 0 })
  expect(held(quiet, 1).deadlines).toBe(0)
})

test('an inclusive one suppresses an inclusive deadline on its very end', () => {
  const late = absence<Marble, 'a', 'b'>({ after: 'a', missing: 'b', within: inclusive(1) })
  const rule = detect(late, cooldown(inclusive(4)), partitionBy(type), eventTime(at))
  const found = replay(events('a@0 a@4 a@5 x@20'), rule)
  expect(found.map((match) => match.time)).toEqual([1, 6])
})

test('goes by the time of the match, which travels beside a derived event', () => {
  const rule = detect(
    echo(),
    occursAt((match) => match.time - (match.events.event.type === 'b' ? 4 : 0)),
    derive((match) => match.events.event.type),
    cooldown(3),
  )
  expect(timeline(rule, arrivals('a@0 b@5 c@6')).map(([, letter]) => letter)).toEqual(['a', 'c'])
})

test('takes a plain operator, even one that emits after its window has closed', () => {
  marbles(({ hot, expectObservable }) => {
    expectObservable(hot('abcd|').pipe(detect(map(type), cooldown(3)))).toBe('a--d|')
    const slow = detect(
      delay<Marble>(5),
      tumblingWindow({ size: 2 }),
      cooldown(9),
      partitionBy(type),
    )
    expectObservable(hot('a-a-------|').pipe(slow)).toBe('-----a----|')
  })
})

test('never delays a clear, and suppresses the clear of a suppressed alarm', () => {
  const rule = detect(silence<Marble>({ for: 2, emit: 'changes' }), cooldown(6))
  const found = timeline(rule, arrivals('a@0 a@3 a@6 a@9'))
  expect(found.map(([time, { state }]) => `${state}@${time}`)).toEqual([
    'raised@2',
    'cleared@3',
    'raised@8',
    'cleared@9',
  ])
})

test('thins out a repeated alarm, and still clears it', () => {
  const rule = detect(silence<Marble>({ for: 2, repeat: true, emit: 'changes' }), cooldown(5))
  const found = timeline(rule, arrivals('a@0 a@11'))
  expect(found.map(([time, { state }]) => `${state}@${time}`)).toEqual([
    'raised@2',
    'raised@8',
    'cleared@11',
  ])
})

test('traces what it suppresses', () => {
  const suppressed: unknown[] = []
  const log = explain<Marble>((note) => note.kind === 'suppressed' && suppressed.push(note))
  timeline(detect(echo(), cooldown(5), partitionBy(type), log), arrivals('a@0 a@1'))
  expect(suppressed).toMatchObject([{ policy: 'cooldown', key: 'a', match: { time: 1 } }])
})

test('agrees with a filter that remembers each key', () => {
  const check = fc.property(streams('abc'), fc.nat(6), fc.boolean(), (list, ms, isInclusive) => {
    const last: Record<string, number> = {}
    const expected = list.filter((event) => {
      const since = event.at - (last[event.type] ?? -Infinity)
      if (isInclusive ? since <= ms : since < ms) return false
      last[event.type] = event.at
      return true
    })
    const limit = isInclusive ? inclusive(ms) : ms
    const rule = detect(echo(), cooldown(limit), partitionBy(type), eventTime(at))
    expect(replay(list, rule).map((match) => match.events.event)).toEqual(expected)
  })
  fc.assert(check, SEEDED)
})

test('refuses a bad duration, and a place after eventTime', () => {
  expect(() => cooldown('5 m' as never)).toThrow(/cooldown: the duration is "5 m"/)
  expect(() => detect(echo(), eventTime(at), cooldown(1))).toThrow(/Move eventTime to the end/)
})
