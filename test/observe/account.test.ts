import { from, type OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { collect } from '../checkpoint/support.js'

const { detect, eventTime, explain, journal, partitionBy } = cep
type Event = { type: string; v: number; at: number; key?: unknown; limit?: number }
type Rule = OperatorFunction<Event, unknown>

const EVENING = Date.UTC(2026, 1, 5, 21)
/** An event so many minutes after 21:00. */
const on = (minute: number, type = 'a', v = 0, more = {}): Event => ({
  type,
  v,
  at: EVENING + minute * 6e4,
  ...more,
})
const readings = (...rows: [minute: number, v: number][]) =>
  rows.map(([at, v]) => on(at, 'temp', v))
const value = (e: Event) => e.v

function run(rule: Rule, events: Event[], options?: cep.JournalOptions<Event>) {
  const log = journal<Event>(options)
  const timed = detect(
    rule,
    eventTime((e) => e.at, { atEnd: 'expire' }),
    explain(log),
  )
  const outputs = collect(from(events).pipe(timed))
  return { log, outputs, texts: outputs.map((output) => log.account(output)?.text) }
}

test.each<[string, Rule, Event[], string[]]>([
  [
    'sustained',
    cep.sustained({ value, above: 100, for: '30m' }),
    readings([10, 99], [15, 101], [25, 104.20000000001], [40, 102], [50, 90]),
    ['above 100 from 21:15 for 30 min, reaching 104.2'],
  ],
  [
    'the life of a sustained low',
    cep.sustained({ value, below: 5, for: '10m', emit: 'lifecycle' }),
    readings([0, 4], [3, 6], [5, 3], [6, -2], [20, 9]),
    [
      'pending: below 5 from 21:00, reaching 4',
      'cancelled: below 5 from 21:00 for 3 min, reaching 4',
      'pending: below 5 from 21:05, reaching 3',
      'below 5 from 21:05 for 10 min, reaching -2',
      'cleared: below 5 from 21:05 for 15 min, reaching -2',
    ],
  ],
  [
    'threshold',
    cep.threshold({ aggregate: 'avg', value, over: '1h', above: 80, emit: 'changes' }),
    readings([0, 75], [1, 90], [2, 60]),
    [
      'the mean over 1 h was 82.5 at 21:01, above 80',
      'cleared: the mean over 1 h was 75 at 21:02, no longer above 80',
    ],
  ],
  [
    'a value that rounding would put on its limit',
    cep.threshold({ aggregate: 'max', value, above: 80 }),
    readings([0, 80.00000001]),
    ['the maximum was 80.00000001 at 21:00, above 80'],
  ],
  ['silence', cep.silence({ of: 'a', for: '5m' }), [on(1)], ['no `a` from 21:01 for 5 min']],
  [
    'absence',
    cep.absence({ after: 'a', missing: 'b', within: '40m' }),
    [on(2)],
    ['no `b` within 40 min of the trigger at 21:02'],
  ],
  [
    'sequence',
    cep.sequence((s) => s.many('fails', 'a', { min: 3 }).step('login', 'b')),
    [on(0), on(1), on(2), on(4, 'b')],
    ['3 × `fails`, then `login` from 21:00 for 4 min'],
  ],
  [
    'a timeout',
    cep.sequence({ a: 'a', b: 'b' }, { within: '5m', emit: 'timeouts' }),
    [on(0)],
    ['`a` from 21:00, but not the rest in 5 min'],
  ],
  [
    'conjunction',
    cep.conjunction({ a: 'a', b: 'b' }),
    [on(0, 'b'), on(2)],
    ['`a` and `b` from 21:00 for 2 min'],
  ],
  [
    'trend',
    cep.trend({ value, direction: 'rising', length: 3 }),
    readings([0, 1], [1, 2], [2, 3]),
    ['3 rising values in a row from 21:00 for 2 min'],
  ],
  [
    'rolling',
    cep.rolling({ over: { events: 2 }, stats: { mean: { aggregate: 'avg', value } } }),
    readings([0, 1 / 3]),
    ['statistics of the last 2 events at 21:00: mean 0.333333'],
  ],
  [
    'matchRecognize',
    cep.matchRecognize({ pattern: 'x+ y', define: { x: 'a', y: 'b' } }),
    [on(0), on(1), on(2, 'b')],
    ['2 × `x`, then `y` from 21:00 for 2 min'],
  ],
  [
    'a rule behind derive, a gate and a network',
    cep.network((n) =>
      n.rule(
        'hot',
        'source',
        detect(
          cep.sustained<Event>({ value, above: 1, for: '1m', emit: 'changes' }),
          cep.cooldown('1h'),
          cep.derive(() => ({ type: 'hot' })),
        ),
      ),
    ),
    readings([0, 2]),
    ['above 1 from 21:00 for 1 min, reaching 2'],
  ],
])('%s is explained in one sentence', (_, rule, events, expected) => {
  expect(run(rule, events).texts).toEqual(expected)
})

test("an account has the limit then in force, and each event's role", () => {
  const events = [
    on(0, 'temp', 9, { limit: 8 }),
    on(1, 'temp', 12, { limit: 7 }),
    on(9, 'temp', 0, { limit: 20 }),
  ]
  const rule = cep.sustained<Event>({ value, above: (e) => e.limit!, for: '5m' })
  const { log, outputs } = run(rule, events, { time: (at) => `minute ${(at - EVENING) / 6e4}` })
  const account = log.account(outputs[0])!
  expect(account).toEqual({
    text: 'above 7 from minute 0 for 5 min, reaching 12',
    pattern: 'sustained',
    condition: 'above 7 for 5 min',
    state: 'raised',
    bound: 'above',
    limit: 7,
    value: 12,
    start: EVENING,
    end: EVENING + 3e5,
    operands: [
      { name: 'first', events: [events[0]] },
      { name: 'last', events: [events[1]] },
    ],
  })
  expect(log.account(events[0])).toBeUndefined()
})

test("a custom pattern's note is a decision, and explains the match that follows it", () => {
  const rule = cep.definePattern<Event, object>({
    name: 'sequence',
    initial: () => ({}),
    onEvent(_, event, { note, emit }) {
      note(event.v > 1 ? 'jumped' : 'steady')
      if (event.v > 1) emit({ events: { event } })
    },
  })
  const events = readings([0, 1], [1, 5])
  const { log, texts } = run(rule, events)
  expect(texts).toEqual(['jumped'])
  expect(log.why(events[0]).map(({ text }) => text)).toContain('steady')
})

describe('an event that does not fire', () => {
  const lastWords = (rule: Rule, events: Event[]) =>
    run(rule, events)
      .log.why(events.at(-1))
      .map(({ text }) => text)

  test('gives the mean and its limit, and no deadline of the window', () => {
    const rule = cep.threshold<Event>({ aggregate: 'avg', value, over: '5m', above: 80 })
    const events = readings([0, 75], [1, 80])
    expect(lastWords(rule, events)[0]).toBe(
      '`temp` made the mean over 5 min 77.5, which is not above 80',
    )
    expect(
      run(rule, events)
        .log.entries()
        .filter(({ kind }) => kind.startsWith('deadline')),
    ).toEqual([])
  })

  test('gives the time left of a wait, as data too', () => {
    const decisions: cep.Decision<Event>[] = []
    const rule = detect(
      cep.sustained<Event>({ value, above: 100, for: '30m' }),
      explain((decision) => decisions.push(decision)),
    )
    expect(lastWords(rule, readings([0, 101], [12, 103]))[0]).toBe(
      '`temp` made the value 103, which is above 100; 18 min to go',
    )
    expect(decisions.findLast(({ kind }) => kind === 'fitted')).toMatchObject({
      measured: { value: 103, bound: 'above', limit: 100, timeLeft: 18 * 6e4 },
    })
  })

  test('says how many of the events that a step needs have come', () => {
    const rule: Rule = cep.sequence((s) => s.many('fails', 'a', { min: 3 }).step('login', 'b'))
    expect(lastWords(rule, [on(0), on(1)])).toEqual([
      '`a` made the count of `fails` 2, which is short of 3',
    ])
    expect(lastWords(rule, [on(0), on(1), on(2, 'b')])).toContain(
      '`b` could be `login`, but `fails` has only 2 of the 3 events that it needs',
    )
  })
})

test('keys that differ are written differently', () => {
  const keys = [1, '1', 1n, true, 'true', 'pump', [1], '[1]']
  const rule = detect(
    cep.threshold<Event>({ atLeast: 9 }),
    partitionBy((e) => e.key),
  )
  const { log } = run(
    rule,
    keys.map((key) => on(0, 'a', 0, { key })),
  )
  expect(log.entries().map(({ text }) => text.split(':')[0])).toEqual(
    ['1', '"1"', '1n', 'true', '"true"', 'pump', '[1]', '"[1]"'].map((key) => `key ${key}`),
  )
})

test('a window that is let go while it holds nothing opens only once', () => {
  const rule = detect(
    cep.sequence<Event, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }),
    cep.tumblingWindow({ size: '1h' }),
    partitionBy(() => 'pump'),
  )
  const { log } = run(rule, [on(0, 'x'), on(1, 'x'), on(2, 'x')])
  expect(log.entries().filter(({ kind }) => kind === 'window-opened')).toHaveLength(1)
})
