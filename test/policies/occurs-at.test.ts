import { of, type OperatorFunction, toArray } from 'rxjs'
import {
  absence,
  andThen,
  conjunction,
  derive,
  detect,
  eventTime,
  explain,
  limits,
  monitor,
  network,
  type NetworkBuilder,
  occursAt,
  only,
  sequence,
  tumblingWindow,
} from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { type Event, events, named, over, rename, spell } from '../network/support.js'

const clock = (text: string): number => Date.parse(`2025-01-01T${text.padStart(5, '0')}Z`)
const at = (type: string, time: string): Event => ({ type, at: clock(time) })
const onTime = eventTime((e: Event) => e.at)
const both: OperatorFunction<Event, { time: number }> = conjunction({ e1: 'E1', e2: 'E2' })

// The clock trails by 3 minutes, so the event at 9:36 takes it to 9:33 and releases E2.
const delayed = eventTime((e: Event) => e.at, { lateness: '3m' })

describe.each([
  {
    name: 'E1 at 9:00 and E2 at 9:30',
    pattern: both,
    time: delayed,
    input: [at('E1', '9:00'), at('E2', '9:30'), at('other', '9:36')],
    end: '9:30',
    detected: '9:33',
  },
  {
    name: 'an auction with no bid',
    pattern: absence<Event>({ after: 'open', missing: 'bid', within: '2h' }),
    time: onTime,
    input: [at('open', '9:00'), at('other', '11:02')],
    end: '11:00',
    detected: '11:02',
  },
])('$name', ({ pattern, time, input, end, detected }) => {
  const rule: OperatorFunction<Event, { time: number }> = pattern

  test(`occurs at ${end} by default`, () => {
    expect(over(input, detect(rule, time))).toMatchObject([
      { time: clock(end), detectedAt: clock(detected) },
    ])
    expect(over(input, detect(rule, occursAt('last'), time))).toMatchObject([{ time: clock(end) }])
  })

  test(`or on detection, at ${detected}`, () => {
    expect(over(input, detect(rule, occursAt('detection'), time))).toMatchObject([
      { time: clock(detected), end: clock(end) },
    ])
  })

  test(`or from 9:00 to ${end}`, () => {
    expect(over(input, detect(rule, occursAt('interval'), time))).toMatchObject([
      { time: clock(end), interval: { start: clock('9:00'), end: clock(end) } },
    ])
  })
})

test.each([
  ['last', ['x then D', 'D then y']],
  ['detection', ['x then D', 'y then D']],
  ['interval', ['D then y']],
] as const)("a later sequence differs with '%s'", (when, expected) => {
  const rule = network((n: NetworkBuilder<Event>) =>
    n
      .rule('d', 'source', named('D', detect(both, occursAt(when as 'last'))))
      .rule('x then D', ['source', 'd'], sequence({ a: 'x', b: 'D' }))
      .rule('y then D', ['source', 'd'], sequence({ a: 'y', b: 'D' }))
      .rule('D then y', ['source', 'd'], sequence({ a: 'D', b: 'y' }))
      .outputs('x then D', 'y then D', 'D then y'),
  )
  const input = [
    at('E1', '9:00'),
    at('x', '9:15'),
    at('E2', '9:30'),
    at('y', '9:31'),
    at('other', '9:36'),
  ]
  expect(over(input, detect(rule, delayed)).map(({ rule }) => rule)).toEqual(expected)
})

test('intervals follow one another only if they do not overlap', () => {
  const rule = detect(
    named('D', detect(both, occursAt('interval'))),
    andThen(sequence({ a: 'D', b: 'D' })),
    onTime,
  )
  expect(over('E1@0 E1@1 E2@2 E2@3', rule)).toEqual([])
  expect(over('E1@0 E2@2 E1@2 E2@3', rule)).toMatchObject([{ start: 0, end: 3 }])
})

test('an interval is still one after only', () => {
  const rule = detect(
    named('D', detect(both, occursAt('interval'))),
    andThen(only('D')),
    andThen(sequence({ a: 'D', b: 'D' })),
    onTime,
  )
  expect(over('E1@0 E1@1 E2@2 E2@3', rule)).toEqual([])
  expect(over('E1@0 E2@2 E1@2 E2@3', rule)).toMatchObject([{ start: 0, end: 3 }])
})

describe('a time in the future', () => {
  const later = detect(
    rename('a', 'D'),
    occursAt((e) => e.at + 5),
  )
  const chain = detect(later, andThen(rename('D', 'got')))

  test("delays the next rule, and not the rule's own output", () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot('-a-------|')
      expectObservable(source.pipe(later)).toBe('-d-------|', { d: { type: 'D', at: 1 } })
      expectObservable(source.pipe(chain)).toBe('------g--|', { g: { type: 'got', at: 6 } })
      expectSubscriptions(source.subscriptions).toBe(['^--------!', '^--------!'])
    })
  })

  test('is a deadline: the end of input reports it only to explain, unless it expires', () => {
    const health = monitor()
    const dropped: unknown[] = []
    const watch = explain<Event>(
      (decision) => decision.kind === 'suppressed' && dropped.push(decision.match),
    )
    expect(spell(over('a@1 a@3 z@6', detect(chain, watch, health, onTime)))).toBe('got@6')
    expect(dropped).toEqual([{ type: 'D', at: 3 }])
    expect(health.figures()).toMatchObject({ events: 0, deadlines: 0 })
    expect(
      spell(
        over(
          'a@1 a@3',
          detect(
            chain,
            eventTime((e) => e.at, { atEnd: 'expire' }),
          ),
        ),
      ),
    ).toBe('got@6 got@8')
  })

  test('ends with a window around the chain', () => {
    expect(spell(over('a@1 a@7 z@30', detect(chain, tumblingWindow({ size: 10 }), onTime)))).toBe(
      'got@6',
    )
  })

  test("counts in the next rule's limits", () => {
    const rule = detect(later, andThen(detect(toArray(), limits({ events: 1 }))), onTime)
    expect(over('a@1 a@6 z@20', rule).map(spell)).toEqual(['D@1 D@6'])
    expect(() => over('a@1 a@2', rule)).toThrow(/limit of 1 events/)
  })

  test('passes the stock checks', () => checkOperator(chain, events('a@1 a@2'), { wait: 9 }))
})

test('a time in the past is handed on at once, and follows only what came before it', () => {
  const rule = network((n: NetworkBuilder<Event>) =>
    n
      .rule(
        'd',
        'source',
        detect(
          conjunction({ e1: 'E1', e2: 'E2' }),
          occursAt((m) => new Date(m.start)),
          derive((m) => ({ type: 'D', at: m.time })),
        ),
      )
      .rule('after x', ['source', 'd'], sequence({ a: 'x', b: 'D' })),
  )
  expect(over('E1@2 x@3 E2@5', detect(rule, onTime))).toMatchObject([{ rule: 'd', time: 2 }])
  expect(over('x@1 E1@2 E2@5', detect(rule, onTime))).toMatchObject([
    { time: 2 },
    { rule: 'after x', time: 5 },
  ])
})

test('refuses an unknown word, and fails on a time that is none', () => {
  expect(() => occursAt('start' as never)).toThrow(/Write one of: "last", "detection", "interval"/)
  expect(() =>
    over(
      'a@1',
      detect(
        rename('a', 'D'),
        occursAt(() => NaN),
      ),
    ),
  ).toThrow(/occursAt: the time is NaN/)
})

test('an output that is held until the very end of the window around a chain counts as its result', () => {
  const rule = detect(
    only<Event, 'a'>('a'),
    occursAt((e) => e.at + 1),
    andThen(detect(sequence({ a: 'a' }), tumblingWindow({ size: 5 }))),
    tumblingWindow({ size: 10 }),
    onTime,
  )
  const windows: unknown[] = []
  const arrivals = of<Event[]>({ type: 'a', at: 9 }, { type: 'x', at: 20 })
  arrivals.pipe(rule).subscribe(({ window }) => windows.push(window))
  expect(windows).toEqual([{ start: 5, end: 10 }])
})
