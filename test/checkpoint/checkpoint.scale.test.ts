import { concatWith, from, map, NEVER, of, range } from 'rxjs'
import { checkpoint } from 'rxjs-cep'
import { expect, it } from 'vitest'
import { a, tick, unanswered } from './events.js'
import { clocks, type Event, patterns } from './rules.js'
import { collect, memoryStore, withoutIds } from './support.js'

const MANY = 100_000

it.each([
  ['keys', (index: number) => index],
  ['deadlines of one key', () => 'k'],
])('saves and restores 100,000 %s', (_, keyOf) => {
  const rule = unanswered(memoryStore(), { every: Infinity })
  const events = range(MANY).pipe(map((index) => a(index / 2 ** 20, keyOf(index))))
  expect(collect(events.pipe(rule))).toEqual([])
  const alarms = collect(of(tick(20)).pipe(rule))
  expect(alarms).toHaveLength(MANY)
  expect(alarms.every((m, at) => m.time === 10 + at / 2 ** 20 && m.key === keyOf(at))).toBe(true)
  expect(new Set(alarms.map(({ id }) => id)).size).toBe(MANY)
})

// A chain of 2,000 links overflows the stack of the serialiser.
it.each(Object.entries(patterns))('%s keeps its state flat', (_, pattern) => {
  const events = Array.from({ length: 3000 }, (_, index): Event => ({
    type: 'a',
    key: 0,
    value: 7 - index / 1000,
    at: index / 2 ** 20,
  }))
  const rule = clocks['in order'](pattern)
  const saved = checkpoint<Event, unknown>(memoryStore(), { every: Infinity })(rule)
  const last: Event = { type: 'c', key: 0, value: 1, at: 50 }
  const before = collect(from(events).pipe(concatWith(NEVER), saved)).length
  expect(withoutIds(collect(of(last).pipe(saved)))).toEqual(
    collect(from([...events, last]).pipe(rule)).slice(before),
  )
})
