import fc from 'fast-check'
import { delay, filter, from, map, type OperatorFunction, startWith, toArray } from 'rxjs'
import {
  absence,
  andThen,
  consume,
  countWindow,
  deferred,
  derive,
  detect,
  eventTime,
  eventWindow,
  explain,
  inclusive,
  limits,
  monitor,
  only,
  partitionBy,
  ranked,
  sequence,
  sessionWindow,
  threshold,
  tumblingWindow,
} from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { type Event, events, named, over, rename, spell } from '../network/support.js'

const onTime = eventTime((e: Event) => e.at)
const count = (): OperatorFunction<Event, Event & { value: number }> =>
  detect(
    threshold({ atLeast: 1 }),
    deferred(),
    derive(({ time, value }) => ({ type: 'n', at: time, value })),
  )
const lacking = (after: string, missing: string, within: number): OperatorFunction<Event, Event> =>
  named('alarm', absence({ after, missing, within }))

test("absence over another rule's output alarms on time", () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-ab------|')
    const output = source.pipe(
      detect(
        sequence({ a: 'a', b: 'b' }),
        derive((): { type: 'D' | 'E' } => ({ type: 'D' })),
        andThen(absence({ after: 'D', missing: 'E', within: 5 })),
      ),
    )
    expectObservable(output).toBe('-------m-|', { m: { start: 2, time: 7 } })
    expectSubscriptions(source.subscriptions).toBe('^--------!')
  })
})

test('passes the stock checks', () => {
  checkOperator(detect(rename('a', 'D'), andThen(lacking('D', 'E', 5))), events('a@1 b@2 a@3'), {
    wait: 9,
  })
})

describe('at one instant', () => {
  const pair = (
    within: Parameters<typeof inclusive>[0] | ReturnType<typeof inclusive>,
  ): OperatorFunction<Event, Event> =>
    named('pair', sequence({ x: 'alarm', y: 'alarm' }, { within }))

  test("the next rule's deadline comes before the derived event, unless inclusive", () => {
    const run = (next: OperatorFunction<Event, Event>) =>
      spell(over('a@0 a@5 z@99', detect(lacking('a', 'b', 2), andThen(next), onTime)))
    expect([run(pair(5)), run(pair(inclusive(5))), run(pair(6))]).toEqual(['', 'pair@7', 'pair@7'])
  })

  test('an inclusive deadline upstream still precedes one downstream', () => {
    const first = named('alarm', absence({ after: 'a', missing: 'b', within: inclusive(2) }))
    const run = (next: OperatorFunction<Event, Event>) =>
      spell(over('a@0 a@5 z@99', detect(first, andThen(next), onTime)))
    expect([run(pair(5)), run(pair(inclusive(5)))]).toEqual(['', 'pair@7'])
  })
})

describe('the result of a window', () => {
  const totals = (...rules: OperatorFunction<Event, Event>[]) =>
    over(
      'a@1 a@11 a@19 a@21 z@40',
      detect(
        rules.reduce((rule, next) => detect(rule, andThen(next))),
        andThen(detect(toArray(), tumblingWindow({ size: 20 }))),
        onTime,
      ),
    ).map(spell)
  const daily = detect(count(), tumblingWindow({ size: 10 }))

  test('stays in the window that holds its last instant', () => {
    expect(totals(daily)).toEqual(['n@10 n@20', 'n@30'])
  })

  test('stays there through a rule that has no window', () => {
    expect(totals(daily, rename('n', 'm'))).toEqual(['m@10 m@20', 'm@30'])
  })

  test('is not what a deadline on the boundary is', () => {
    expect(totals(lacking('a', 'b', 9))).toEqual(['alarm@10', 'alarm@20 alarm@28 alarm@30'])
  })

  test('is not what a plain operator emits as it starts', () => {
    const rule = detect(
      startWith<Event, Event[]>({ type: 'hello', at: 20 }),
      andThen(detect(toArray(), tumblingWindow({ size: 20 }))),
      onTime,
    )
    expect(over('a@20 z@40', rule).map(spell)).toEqual(['hello@20 a@20'])
  })

  test('of an inclusive window belongs to the instant of its end', () => {
    const sessions = detect(count(), sessionWindow({ gap: inclusive(1) }))
    expect(totals(sessions)).toEqual(['n@2 n@12', 'n@20 n@22'])
  })

  test('stays there when a window around the chain closes both', () => {
    const rule = detect(
      daily,
      andThen(detect(toArray(), tumblingWindow({ size: 20 }))),
      tumblingWindow({ size: 40 }),
      onTime,
    )
    expect(over('a@1 a@21 a@39 z@40', rule).map(spell)).toEqual(['n@10', 'n@30 n@40'])
  })
})

describe('inside contexts', () => {
  test('each key has its own chain, which is freed when done', () => {
    const health = monitor()
    const rule = detect(
      rename('a', 'D'),
      andThen(sequence({ x: 'D', y: 'D' })),
      partitionBy((e) => e.key),
      health,
    )
    const outputs = timeline(
      rule,
      events('a@1:p a@2:q a@3:q a@4:p b@5:r').map((e) => [e.at, e]),
      { complete: false },
    )
    expect(outputs).toMatchObject([
      [3, { key: 'q', start: 2 }],
      [4, { key: 'p', start: 1 }],
    ])
    expect(health.figures()).toMatchObject({ keys: 0, events: 0, deadlines: 0 })
  })

  test("a count window's last event gets through before it closes", () => {
    const rule = detect(rename('a', 'D'), andThen(toArray()), countWindow({ size: 2 }), onTime)
    expect(over('a@1 a@2 a@3 a@4', rule).map(spell)).toEqual(['D@1 D@2', 'D@3 D@4'])
  })

  test("a window's close ends the next rule's deadlines", () => {
    const rule = detect(
      rename('a', 'D'),
      andThen(lacking('D', 'E', 5)),
      tumblingWindow({ size: 10 }),
      onTime,
    )
    expect(spell(over('a@1 a@7 z@30', rule))).toBe('alarm@6')
  })
})

describe('at completion', () => {
  const chain = detect(count(), andThen(lacking('n', 'x', 5)))

  test('what was deferred is handed on, through every rule', () => {
    expect(over('a@1 a@2', detect(count(), andThen(count()), andThen(toArray()), onTime))).toEqual([
      [{ type: 'n', at: 2, value: 1 }],
    ])
  })

  test('the deadlines that it sets report nothing', () => {
    expect(over('a@1 a@2', detect(chain, onTime))).toEqual([])
  })

  test("with 'expire' they run out, from the same moment for every key", () => {
    const rule = detect(
      chain,
      partitionBy((e) => e.key),
      eventTime((e) => e.at, { atEnd: 'expire' }),
    )
    expect(spell(over('a@1:p a@2:q', rule))).toBe('alarm@7 alarm@7')
  })
})

describe('plain operators', () => {
  test('go on either side', () => {
    const output = from(events('a@1 b@2 a@3')).pipe(
      detect(
        filter((e) => e.type === 'a'),
        andThen(sequence({ x: 'a', y: 'a' })),
        andThen(map((m) => m.end - m.start)),
        eventTime((e) => e.at),
      ),
    )
    const outputs: number[] = []
    output.subscribe((span) => outputs.push(span))
    expect(outputs).toEqual([2])
  })

  test('may wait, on processing time', () => {
    const rule = detect(delay<Event>(3), andThen(lacking('a', 'b', 5)), andThen(delay(10)))
    expect(timeline(rule, [[1, { type: 'a', at: 1 }]], { complete: 12 })).toEqual([
      [19, { type: 'alarm', at: 9 }],
    ])
  })

  test('fail if they emit to a rule that has closed', () => {
    const rule = detect(delay<Event>(3), andThen(only('a')))
    expect(() => timeline(rule, [[1, { type: 'a', at: 1 }]])).toThrow(/after its input had ended/)
  })
})

test('each rule has its own limits', () => {
  const tight = detect(ranked<Event>({ highest: (e) => e.at, take: 9 }), limits({ events: 2 }))
  const roomy = ranked<Event>({ highest: (e) => e.at, take: 9 })
  expect(
    over(
      'a@1 a@2 a@3',
      detect(only<Event, 'a'>('a'), limits({ events: 2 }), andThen(roomy), onTime),
    ),
  ).toHaveLength(1)
  expect(() => over('a@1 a@2 a@3', detect(rename('a', 'D'), andThen(tight), onTime))).toThrow(
    /limit of 2 events/,
  )
})

test('explain names the pattern that decided', () => {
  const seen: string[] = []
  const watch = explain<Event>(
    ({ kind, rule }) => /emitted|received|met/.test(kind) && seen.push(`${rule} ${kind}`),
  )
  over('a@1 z@9', detect(rename('a', 'D'), andThen(detect(lacking('D', 'E', 5), watch)), onTime))
  expect(seen).toEqual([
    'undefined received',
    'sequence emitted',
    'absence received',
    'absence deadline-met',
    'undefined emitted',
    'undefined received',
  ])
})

test('refuses a second clock, and policies that come after it', () => {
  const rule = rename('a', 'b')
  expect(() => andThen(detect(rule, onTime))).toThrow(/Move eventTime to the end/)
  expect(() => detect(rule, onTime, andThen(rule))).toThrow(/Move eventTime to the end/)
  expect(() => detect(rule, andThen(rule), limits({ events: 1 }))).toThrow(
    /limits comes after andThen/,
  )
  expect(() => andThen(7 as never)).toThrow(/andThen: the rule is 7/)
})

test('equals running the rules one after the other, each on its own', () => {
  const types = fc.constantFrom('a', 'b')
  const limit = fc
    .tuple(fc.integer({ min: 1, max: 6 }), fc.boolean())
    .map(([ms, closed]) => (closed ? inclusive(ms) : ms))
  const patterns = fc.oneof(
    fc
      .tuple(types, types, limit)
      .map(([x, y, within]) => sequence<Event, { x: string; y: string }>({ x, y }, { within })),
    fc
      .tuple(types, limit)
      .map(([after, within]) =>
        absence<Event>({ after, missing: after === 'a' ? 'b' : 'a', within }),
      ),
    limit.map((over) => threshold<Event>({ over, atLeast: 2, emit: 'changes' })),
  )
  const rules = patterns.map((pattern): OperatorFunction<Event, Event> =>
    detect(
      pattern as OperatorFunction<Event, { time: number }>,
      derive(({ time }) => ({ type: time % 3 ? 'a' : 'b', at: time })),
    ),
  )
  const streams = fc
    .array(fc.tuple(types, fc.nat(3)), { minLength: 8, maxLength: 30 })
    .map((steps) => {
      let at = 0
      return steps.map(([type, gap]) => ({ type, at: (at += gap) }))
    })
  const expiring = eventTime((e: Event) => e.at, { atEnd: 'expire' })
  let outputs = 0
  fc.assert(
    fc.property(fc.array(rules, { minLength: 2, maxLength: 3 }), streams, (chain, stream) => {
      const expected = chain.reduce<Event[]>(
        (list, rule) => over(list, detect(rule, expiring)),
        stream,
      )
      outputs += expected.length
      expect(
        over(
          stream,
          detect(
            chain.reduce((rule, next) => detect(rule, andThen(next))),
            expiring,
          ),
        ),
      ).toEqual(expected)
    }),
    { seed: 7, numRuns: 500 },
  )
  expect(outputs).toBeGreaterThan(500)
})

test("a window's result begins a list at the instant when an older list runs out of time", () => {
  marbles(({ hot, expectObservable }) => {
    const output = hot('-a------a-------|').pipe(
      detect(
        count(),
        eventWindow({ open: 'a', expiresAfter: 6 }),
        andThen(
          detect(
            sequence((s) => s.many('counts', () => true), { within: 7 }),
            consume('none'),
            countWindow({ size: 3 }),
          ),
        ),
      ),
    )
    expectObservable(output).toBe('-------m------n-|', { m: { start: 7 }, n: { start: 14 } })
  })
})
