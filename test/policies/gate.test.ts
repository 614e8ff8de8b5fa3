import { pipe } from 'rxjs'
import { expect, test } from 'vitest'
import { absence, checkpoint, cooldown, definePattern, detect, maxMatches, network } from 'rxjs-cep'
import { consume, partitionBy, silence, sustained, threshold, tumblingWindow } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { live, type Reading, reading, restarted, series } from '../operators/support/patterns.js'

const key = (e: Reading) => e.key
const story = (matches: { state: string; time: number }[]) =>
  matches.map((m) => `${m.state}@${m.time}`)

/** Raises for a value above 0, and clears for any other. */
const handWritten = (isIdle: boolean) =>
  definePattern<Reading, object, { events: object; state: 'raised' | 'cleared' }>({
    name: 'handWritten',
    initial: () => ({}),
    onEvent: (_, event, { emit }) =>
      emit({ events: { event }, state: event.v > 0 ? 'raised' : 'cleared' }),
    isIdle: () => isIdle,
  })

const quiet = silence<Reading>({ for: 2, emit: 'changes' })

test.each([
  ['keys expire', detect(quiet, partitionBy(key, { expireAfter: 4 }))],
  ['windows close', detect(quiet, tumblingWindow({ size: 5 }))],
  ['a custom pattern only raises', detect(handWritten(true), partitionBy(key))],
  [
    'triggers are raised',
    absence<Reading>({ after: 'r', missing: 's', within: 2, emit: 'lifecycle' }),
  ],
])('remembers no alarm that can never be cleared: %s', (_, rule) => {
  function savedSize(count: number) {
    let size = 0
    const store = {
      name: 'memory',
      load: () => undefined,
      save: (text: string) => void (size = text.length),
    }
    const events = Array.from(
      { length: count },
      (_, i) => [5 * i, reading(5 * i, 1, 'r', `k${i}`)] as const,
    )
    const gated = detect(rule as typeof quiet, cooldown(1), checkpoint(store))
    expect(timeline(gated, events, { until: 5 * count, complete: false }).length).toBeGreaterThan(
      count - 2,
    )
    return size
  }
  expect(savedSize(400) - savedSize(40)).toBeLessThan(60)
})

test.each([cooldown<Reading>(9), maxMatches<Reading>(1)])(
  "pairs a custom pattern's own states, also through a restart: %#",
  (gate) => {
    const rule = detect(handWritten(false), gate)
    expect(story(restarted([rule], series(0, 1, 0, 1, 0), 2, 5))).toEqual(['raised@1', 'cleared@2'])
  },
)

test('loses no clear of a key that was forgotten while its alarm stood', () => {
  const rule = detect(handWritten(true), partitionBy(key), cooldown(9))
  expect(story(live(rule, series(1, 0)))).toEqual(['raised@0', 'cleared@1'])
})

test('holds back the clear of an alarm that a new key raises and ends with one event', () => {
  const each = detect(threshold<Reading>({ atLeast: 1, emit: 'changes' }), consume('matched'))
  const rule = detect(each, partitionBy(key), maxMatches(1))
  expect(story(live(rule, series(1, 1)))).toEqual(['raised@0', 'cleared@0'])
})

test('tells the alarms of two rules apart', () => {
  const above = (bound: number) =>
    sustained({ value: (e: Reading) => e.v, above: bound, for: 0, emit: 'changes' })
  const rule = detect(
    network((n) => n.rule('warm', 'source', above(0)).rule('hot', 'source', above(5))),
    cooldown(9),
  )
  const outputs = live(rule as never, series(1, 9, 1, 0)) as { rule: string; event: never }[]
  expect(outputs.map((output) => `${output.rule} ${story([output.event])[0]}`)).toEqual([
    'warm raised@0',
    'warm cleared@3',
  ])
})

test('pairs the alarms that come through a plain operator', () => {
  const hosted = pipe(quiet, (source) => source.pipe())
  const matches = live(
    detect(hosted, cooldown(6)),
    [0, 3, 6, 9].map((at) => reading(at)),
  )
  expect(story(matches)).toEqual(['raised@2', 'cleared@3', 'raised@8', 'cleared@9'])
})

test("holds back a suppressed alarm's clear after another key has thrown on its first event", () => {
  const value = (e: Reading) => (e.v < 0 ? JSON.parse('') : e.v) as number
  const rule = detect(
    threshold({ aggregate: 'sum', value, over: 5, above: 0, emit: 'changes' }),
    partitionBy(key, { onError: () => {} }),
    maxMatches(1),
  )
  const events = [1, 1, -1].map((v, at) => reading(at, v, 'r', `key ${at}`))
  expect(story(live(rule, events, 20))).toEqual(['raised@0', 'cleared@5'])
})
