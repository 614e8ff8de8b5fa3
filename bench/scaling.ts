// How the cost of an event changes with the window, the backlog, disorder and the length of a run.
import { absence, conjunction, consume, detect, select, sequence } from 'rxjs-cep'
import { disorder, type Event, eventMaker, generate } from './events.js'
import { open, quantile, race, type Trial, usedHeap } from './measure.js'
import * as rules from './rules.js'
import { megabytes, printTable, ratio, speed } from './table.js'
import { KEYED, MATCHES } from './throughput.js'

type Row = readonly [name: string, base: Trial, harder: Trial]

function compare(title: string, columns: [string, string], rows: readonly Row[]): void {
  const speeds = race(rows.flatMap(([, ...trials]) => trials))
  printTable(
    title,
    ['', ...columns, 'Cost per event'],
    rows.map(([name], index) => {
      const [base, harder] = speeds.slice(index * 2) as [number, number]
      return [name, speed(base), speed(harder), ratio(base / harder)]
    }),
  )
}

export function windows(): void {
  const events = generate(2e6, 1000)
  const xor = { empty: 0, concat: (a: number, b: number): number => a ^ b }
  compare(
    'Events a second, by the length of the window',
    ['Short', 'Long'],
    [
      [
        'W5, 50 and 40,000 ms',
        { rule: rules.w5(50), events, matches: 0 },
        { rule: rules.w5(40_000), events, matches: 0 },
      ],
      ...(['avg', 'min', 'max', xor] as const).map((aggregate): Row => [
        `W3 ${aggregate === xor ? 'Monoid' : (aggregate as string)}, 60 and 600 s`,
        { rule: rules.w3({}, '60s', aggregate), events },
        { rule: rules.w3({}, '600s', aggregate), events },
      ]),
    ],
  )
}

/** `waiting` As, and then As and `then` in turn, so that the backlog stays the same. */
function withBacklog(waiting: number, then: Event['type']): Event[] {
  return Array.from({ length: 1e6 }, (_, time) => ({
    type: time < waiting || time % 2 === 0 ? 'A' : then,
    key: 0,
    value: 0,
    time,
  }))
}

export function backlog(): void {
  const row = (name: string, then: Event['type'], rule: (waiting: number) => rules.Rule): Row => {
    const trial = (waiting: number): Trial => ({
      rule: rules.onEventTime(rule(waiting)),
      events: withBacklog(waiting, then),
    })
    return [name, trial(100), trial(100_000)]
  }
  compare(
    'Events a second on one stream with no key, by the number of events waiting',
    ['100', '100,000'],
    [
      row('absence', 'C', (waiting) => absence({ after: 'A', missing: 'B', within: 2 * waiting })),
      row('sequence', 'B', () => sequence({ a: 'A', b: 'B' }, { within: '1h' })),
      row("sequence, 'last'", 'B', () => detect(sequence({ a: 'A', b: 'B' }), select('last'))),
      row('sequence, a step missing', 'C', (waiting) =>
        detect(
          sequence({ a: 'A', b: 'B', c: 'C' }, { within: 2 * waiting }),
          select('each'),
          consume('none'),
        ),
      ),
      row('conjunction', 'B', () => conjunction({ a: 'A', b: 'B' }, { within: '1h' })),
    ],
  )
}

export function outOfOrder(): void {
  const events = generate(1e6, 1000)
  const shuffled = disorder(events)
  compare(
    "Events a second in order with no lateness, and with 1% out of order and lateness: '1s'",
    ['In order', 'Out of order'],
    KEYED.map((name) => [
      name.toUpperCase(),
      { rule: rules[name](), events, matches: MATCHES[name][0] },
      { rule: rules[name]({ lateness: '1s' }), events: shuffled, matches: MATCHES[name][0] },
    ]),
  )
}

/** Events are made as they are needed, and each key lasts for four of them. */
function runLong(rule: rules.Rule, count: number): { seconds: number; heap: number } {
  const make = eventMaker(1)
  const before = usedHeap()
  const { source, finish } = open(rule)
  const start = performance.now()
  for (let time = 0; time < count; time++) {
    const { type, value } = make(time)
    source.next({ type, key: time >> 2, value, time })
  }
  const seconds = (performance.now() - start) / 1000
  const heap = Math.max(usedHeap() - before, 0)
  finish()
  return { seconds, heap }
}

export function longRun(): void {
  printTable(
    'Keys that never recur',
    ['', '1 million events', '10 million', 'Time', 'Heap after 1 million', 'After 10 million'],
    KEYED.map((name) => {
      const shorter = Array.from({ length: 5 }, () => runLong(rules[name](), 1e6))
      const seconds = quantile(
        shorter.map((run) => run.seconds),
        0.5,
      )
      const longer = runLong(rules[name](), 1e7)
      return [
        name.toUpperCase(),
        ...[seconds, longer.seconds].map((time) => `${time.toFixed(2)} s`),
        `${(longer.seconds / seconds).toFixed(1)}×`,
        ...[shorter.at(-1)!.heap, longer.heap].map(megabytes),
      ]
    }),
  )
}
