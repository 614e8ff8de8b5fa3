// What the operators cost that the workloads leave out, and the forms that are slow.
import type { OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import { type Event, generate } from './events.js'
import { race } from './measure.js'
import { nearestChain, onEventTime, perKey, type Rule } from './rules.js'
import { printTable, speed } from './table.js'

const { absence, consume, deferred, detect, select, sequence, threshold } = cep
const value = (event: Event): number => event.value
const within = '10s'
const pair = (): OperatorFunction<Event, cep.Match> => sequence({ a: 'A', b: 'B' }, { within })
const count = (): Rule => detect(threshold<Event>({ atLeast: 10 }), deferred())

const OPERATORS: Record<string, Rule> = {
  '`sequence` of two steps': pair(),
  '`sequence` with `where`': sequence(
    (s) => s.step('a', 'A').step('b', 'B', { where: (b, { a }) => b.value > a.value }),
    { within },
  ),
  '`sequence` with `many`': sequence((s) => s.many('as', 'A', { min: 2 }).step('b', 'B'), {
    within,
  }),
  '`sequence` with timeouts': sequence({ a: 'A', b: 'B' }, { within, emit: 'both' }),
  '`conjunction` of overlapping operands': cep.conjunction(
    { a: 'A', high: (event: Event) => event.value > 500 },
    { within },
  ),
  '`sustained`': cep.sustained({ value, above: 500, for: '3s' }),
  '`silence`': cep.silence({ for: '3s' }),
  '`trend`': cep.trend({ value, direction: 'rising', length: 4 }),
  'A count in `tumblingWindow`': detect(count(), cep.tumblingWindow({ size: '10s' })),
  'A count in `slidingWindow`, six open': detect(
    count(),
    cep.slidingWindow({ size: '60s', every: '10s' }),
  ),
  'A count in `sessionWindow`': detect(count(), cep.sessionWindow({ gap: '3s' })),
  '`deferred` `sequence` in `tumblingWindow`': detect(
    pair(),
    select('first'),
    deferred(),
    cep.tumblingWindow({ size: '60s' }),
  ),
  'W1 under `explain`': detect(
    nearestChain(),
    cep.explain(() => {}),
  ),
}

export function operators(): void {
  const events = generate(300_000, 1000)
  const trials = Object.values(OPERATORS).map((rule) => ({
    rule: onEventTime(perKey(rule)),
    events,
    rounds: 3,
  }))
  const speeds = race(trials)
  printTable(
    'Other rules, for each of 1,000 keys',
    ['', 'Events a second'],
    Object.keys(OPERATORS).map((name, row) => [name, speed(speeds[row]!)]),
  )
}

const never = (later: Event, earlier: Event): boolean => later.value < earlier.value - 1000

/** Rules that look at every waiting A when a B comes, by the time for which an A waits. */
const SCANS: Record<string, (within: number) => Rule> = {
  '`sequence` with a `where` that fails': (within) =>
    sequence((s) => s.step('a', 'A').step('b', 'B', { where: (b, { a }) => never(b, a) }), {
      within,
    }),
  '`absence` with a `where` that fails': (within) =>
    absence({ after: 'A', missing: 'B', within, where: (b, { after }) => never(b, after) }),
  '`select({ a: { highest } })`': (within) =>
    detect(
      sequence<Event, { a: 'A'; b: 'B' }>({ a: 'A', b: 'B' }, { within }),
      select({ a: { highest: value } }),
      consume('none'),
    ),
}

export function scans(): void {
  const events = generate(40_000, 1)
  const waiting = [10, 100, 1000]
  const speeds = race(
    Object.values(SCANS).flatMap((rule) =>
      // One event in four is an A.
      waiting.map((size) => ({ rule: onEventTime(rule(4 * size)), events, rounds: 3 })),
    ),
  )
  printTable(
    'Events a second on one stream with no key, by the number of events waiting',
    ['', ...waiting.map((size) => size.toLocaleString('en'))],
    Object.keys(SCANS).map((name) => [name, ...speeds.splice(0, waiting.length).map(speed)]),
  )
}
