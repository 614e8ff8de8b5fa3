import { map, type OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'

const { detect, explain } = cep
type Event = { readonly type: string; readonly at: number }
type Rule = OperatorFunction<Event, unknown>

function arrivals(diagram: string) {
  return Array.from(diagram).flatMap((type, at) =>
    type === '-' ? [] : [[at, { type, at }] as const],
  )
}

function decisionsOf(rule: Rule, diagram: string): cep.Decision<Event>[] {
  const decisions: cep.Decision<Event>[] = []
  const options = { until: diagram.length }
  const traced = detect(
    rule,
    explain((decision) => decisions.push(decision)),
  )
  expect(timeline(traced, arrivals(diagram), options)).toEqual(
    timeline(rule, arrivals(diagram), options),
  )
  return decisions
}

/** Each decision as `time kind`, and then the event and the reason if it has them. An expiry is listed at its own time. */
function briefly(rule: Rule, diagram: string): string[] {
  return decisionsOf(rule, diagram).map((decision) => {
    const event = 'event' in decision ? ` ${decision.event.type}@${decision.event.at}` : ''
    return `${decision.kind === 'expired' ? decision.at : decision.time} ${decision.kind}${event}${'reason' in decision ? ` ${decision.reason}` : ''}`
  })
}

const pair = () => cep.sequence<Event, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }, { within: 4 })
const overdue = () => cep.absence<Event>({ after: 'a', missing: 'b', within: 2 })
const anyA = () => cep.sometimes<Event>({ when: 'a' })
const at = (e: Event) => e.at
const ignore = () => {}

test('tells every decision of a rule, in order', () => {
  expect(briefly(overdue(), 'abxa---b')).toEqual([
    '0 received a@0',
    '0 fitted a@0',
    '0 deadline-set',
    '1 received b@1',
    '1 fitted b@1',
    '1 negated a@0',
    '1 deadline-cancelled',
    '2 received x@2',
    '2 unfitted x@2',
    '3 received a@3',
    '3 fitted a@3',
    '3 deadline-set',
    '5 deadline-met',
    '5 emitted',
    '7 received b@7',
    '7 fitted b@7',
    '7 unused b@7 unawaited',
  ])
})

test.each<[string, Rule, string, string[]]>([
  ['a sequence uses events up', pair(), 'ab', ['1 consumed a@0', '1 consumed b@1']],
  ['a sequence runs out of time', pair(), 'a-----b', ['4 expired a@0', '6 unused b@6 unawaited']],
  [
    'selection prefers another',
    detect(pair(), cep.select({ a: 'last' })),
    'aab',
    ['2 passed-over a@0', '2 consumed a@1'],
  ],
  [
    'a step is negated',
    cep.sequence((s) => s.step('a', 'a').not('x').step('b', 'b')),
    'axb',
    ['1 negated a@0'],
  ],
  [
    'a where fails',
    cep.sequence((s) => s.step('a', 'a').step('b', 'b', { where: () => false })),
    'ab',
    ['1 unused b@1 conditions'],
  ],
  [
    'a conjunction uses events up',
    cep.conjunction({ a: 'a', b: 'b' }),
    'ba',
    ['1 consumed a@1', '1 consumed b@0'],
  ],
  [
    'a conjunction runs out of time',
    cep.conjunction({ a: 'a', b: 'b' }, { within: 2 }),
    'b---',
    ['2 expired b@0'],
  ],
  [
    "an absence's where fails",
    cep.absence({ after: 'a', missing: 'b', within: 5, where: () => false }),
    'ab',
    ['1 unused b@1 where', '2 released a@0'],
  ],
  [
    'an event ages out of a threshold',
    cep.threshold({ over: 2, atLeast: 2 }),
    'a---',
    ['2 expired a@0'],
  ],
  [
    'a threshold uses events up',
    detect(cep.threshold({ over: 9, atLeast: 2 }), cep.consume('matched')),
    'aa',
    ['1 consumed a@0', '1 consumed a@1'],
  ],
  [
    'a hold is broken',
    cep.sustained({ when: 'a', for: 3 }),
    'ab',
    ['0 deadline-set', '1 deadline-cancelled'],
  ],
  [
    'a value is invalid',
    cep.threshold({ value: () => NaN, aggregate: 'sum', above: 1, onInvalid: ignore }),
    'a',
    ['0 invalid a@0'],
  ],
  [
    'an event is late',
    detect(
      overdue(),
      cep.eventTime((e) => (e.type === 'b' ? 0 : e.at), { onLate: ignore }),
    ),
    '-ab',
    ['1 late b@2'],
  ],
  [
    'there is no room',
    detect(overdue(), cep.limits({ events: 1, onOverflow: ignore })),
    'aa',
    ['1 overflow a@1'],
  ],
  [
    'a cooldown holds a match back',
    detect(overdue(), cep.cooldown(9)),
    'aa--',
    ['2 emitted', '3 suppressed'],
  ],
  [
    'maxMatches holds a match back',
    detect(
      overdue(),
      cep.maxMatches(1),
      cep.partitionBy(() => 1),
    ),
    'aa--',
    ['2 emitted', '3 suppressed'],
  ],
  [
    'no category takes an event',
    detect(overdue(), cep.categorize({ x: 'x' })),
    'a',
    ['0 outside a@0'],
  ],
])('says when %s', (_, rule, diagram, expected) => {
  expect(briefly(rule, diagram)).toEqual(expect.arrayContaining(expected))
})

test.each<[string, Rule]>([
  ['sequence', pair()],
  ['conjunction', cep.conjunction({ a: 'a', b: 'b' })],
  ['absence', cep.absence({ after: 'a', missing: 'c', within: 2 })],
  ['threshold', cep.threshold({ of: 'a', atLeast: 2 })],
  ['sustained', cep.sustained({ of: 'a', when: () => true, for: 2 })],
  ['silence', cep.silence({ of: 'a', for: 3 })],
  ['trend', cep.trend({ of: 'a', value: at, direction: 'rising', length: 2 })],
  ['always', cep.always({ of: 'a', when: () => true })],
  ['sometimes', cep.sometimes({ of: 'a', when: () => true })],
  ['ranked', cep.ranked({ of: 'a', highest: at })],
])('%s says what fitted, what did not, and that it fired', (_, rule) => {
  const decisions = briefly(rule, 'axab---')
  expect(decisions).toEqual(
    expect.arrayContaining(['0 fitted a@0', '1 unfitted x@1', '2 fitted a@2']),
  )
  expect(decisions.some((decision) => decision.endsWith('emitted'))).toBe(true)
})

describe('windows', () => {
  const DAY = 864e5
  test.each<[string, Rule, string[]]>([
    [
      'fixedWindow',
      detect(anyA(), cep.fixedWindow({ from: 1, to: 3 })),
      ['1 window-opened', '3 window-closed', '3 outside b@3'],
    ],
    [
      'tumblingWindow',
      detect(anyA(), cep.tumblingWindow({ size: 4 })),
      ['1 window-opened', '4 window-closed'],
    ],
    [
      'slidingWindow',
      detect(anyA(), cep.slidingWindow({ size: 2, every: 3 })),
      ['1 window-opened', '2 window-closed', '2 outside a@2'],
    ],
    [
      'countWindow',
      detect(anyA(), cep.countWindow({ size: 2 })),
      ['1 window-opened', '2 window-closed', '8 window-discarded'],
    ],
    [
      'sessionWindow',
      detect(anyA(), cep.sessionWindow({ gap: 2 })),
      ['1 window-opened', '5 window-closed'],
    ],
    [
      'eventWindow',
      detect(anyA(), cep.eventWindow({ open: 'a', close: 'b' })),
      ['1 window-opened', '3 window-closed', '3 outside b@3'],
    ],
    [
      'stateWindow',
      detect(
        anyA(),
        cep.stateWindow((e) => e.type === 'a'),
      ),
      ['1 window-opened', '3 window-closed', '3 outside b@3'],
    ],
    [
      'calendarWindow',
      detect(
        anyA(),
        cep.calendarWindow({ zone: 'UTC' }),
        cep.eventTime((e) => (e.type === 'b' ? DAY : e.at)),
      ),
      ['1 window-opened', `${DAY} window-closed`],
    ],
  ])('%s says when it opens and closes', (_, rule, expected) => {
    expect(briefly(rule, '-aab----')).toEqual(expect.arrayContaining(expected))
  })
})

test('gives each decision its key, category and window', () => {
  const rule = detect(
    overdue(),
    cep.tumblingWindow({ size: 9 }),
    cep.categorize({ north: 'a' }),
    cep.partitionBy(() => 17),
  )
  const decisions = decisionsOf(rule, 'a---')
  for (const kind of ['fitted', 'deadline-met', 'emitted']) {
    expect(decisions.find((decision) => decision.kind === kind)).toMatchObject({
      key: 17,
      category: 'north',
      window: { start: 0, end: 9 },
    })
  }
})

test('names the rule in a network', () => {
  const rule: Rule = cep.network((n) =>
    n.rule('late', 'source', overdue()).rule('many', 'late', cep.threshold({ atLeast: 1 })),
  )
  const fitted = decisionsOf(rule, 'a---').filter(({ kind }) => kind === 'fitted')
  expect(fitted.map(({ time, rule }) => [time, rule])).toEqual([
    [0, 'late'],
    [2, 'many'],
  ])
})

test('tells the same wherever it stands, and can stand twice', () => {
  const inner: unknown[] = []
  const outer: unknown[] = []
  const rule = detect(
    pair(),
    explain((decision) => inner.push(decision)),
    cep.select('last'),
    cep.partitionBy(() => 1),
    cep.eventTime(at),
    explain((decision) => outer.push(decision)),
  )
  expect(timeline(rule, arrivals('aab'))).toHaveLength(1)
  expect(inner).toContainEqual(expect.objectContaining({ kind: 'emitted', key: 1 }))
  expect(outer).toEqual(inner)
})

test('sees only the arrivals and outputs of a plain operator', () => {
  expect(briefly(map(at), 'a')).toEqual(['0 received a@0', '0 emitted'])
})

test('can be added to a checkpointed rule, with a monitor, and its checkpoint still fits', () => {
  let saved: string | undefined
  const store = { name: 'memory', load: () => saved, save: (text: string) => void (saved = text) }
  timeline(detect(overdue(), cep.checkpoint(store)), arrivals('a'), { until: 1, complete: false })
  const kinds: string[] = []
  const health = cep.monitor()
  const watched = detect(
    overdue(),
    explain(({ kind }) => kinds.push(kind)),
    cep.checkpoint(store),
    health,
  )
  expect(timeline(watched, [], { from: 1, until: 5 })).toMatchObject([[2, { start: 0 }]])
  expect(kinds).toEqual(['deadline-met', 'emitted'])
  expect(health.figures().emitted).toBe(1)
})
