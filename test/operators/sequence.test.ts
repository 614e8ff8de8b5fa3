import {
  consume,
  detect,
  eventTime,
  inclusive,
  monitor,
  partitionBy,
  select,
  sequence,
} from 'rxjs-cep'
import { marbles, timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { draws, fails, type Letter, outputs, refuses, type Rule, spell } from './support/draws.js'

const ab = { a: 'a', b: 'b' }

describe('matching', () => {
  test('needs the order, and skips other events', () => {
    draws(sequence(ab), '-b-a-x-b-b-|', '-------m---|', { m: 'a@3 b@7' })
  })

  test('never takes one event for two steps', () => {
    draws(sequence({ one: 'a', two: 'a' }), '-a-a-a-a-a|', '---m---n--|', {
      m: 'a@1 a@3',
      n: 'a@5 a@7',
    })
  })

  test('orders events of one instant by arrival', () => {
    draws(sequence(ab), '-(ba)-(ab)-|', '------m----|', { m: 'a@1 b@6' })
  })

  test('takes predicates, and a single step', () => {
    draws(sequence({ late: (e) => e.at > 2 }), '-a-b-c|', '---m-n|', { m: 'b', n: 'c' })
  })

  test("gives the match's times, and the user's own events", () => {
    const [a, b] = [Object.freeze({ type: 'a', at: 2 }), Object.freeze({ type: 'b', at: 5 })]
    const [match] = outputs(
      detect(
        sequence(ab),
        eventTime((e) => e.at),
      ),
      [a, b],
    )
    expect(match).toEqual({ events: { a, b }, start: 2, end: 5, time: 5, detectedAt: 5 })
    expect(match!.events.a).toBe(a)
  })

  test.each([
    ['any', '-----m-n--o|', { m: 'a@1 b@5', n: 'a@3 b@7', o: 'a@9 b@10' }],
    ['nearest', '-----m----o|', { m: 'a@1 b@5', o: 'a@9 b@10' }],
    ['strict', '----------o|', { o: 'a@9 b@10' }],
  ] as const)('gap %s', (gap, expected, values) => {
    draws(sequence(ab, { gap }), '-a-axb-b-ab|', expected, values)
  })

  test('passes on an error of the source', () => {
    draws(sequence(ab), '-a-#', '---#')
  })

  test('leaves the source when unsubscribed', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot('-ab-a-b-|')
      expectObservable(source.pipe(sequence({ a: 'a', b: 'b' })), '^----!').toBe('--m')
      expectSubscriptions(source.subscriptions).toBe('^----!')
    })
  })
})

describe('within', () => {
  test('leaves out its end', () => {
    draws(sequence(ab, { within: 3 }), '-a--b-a-b|', '--------m|', { m: 'a@6 b@8' })
  })

  test('takes in an inclusive end', () => {
    draws(sequence(ab, { within: inclusive(3) }), '-a--b-a---b|', '----m------|', { m: 'a@1 b@4' })
  })

  test('moves on to the oldest event that is still in time', () => {
    draws(sequence(ab, { within: 4 }), '-a-a-b|', '-----m|', { m: 'a@3 b' })
  })

  test('waits beyond 24.8 days', () => {
    const events: [number, { type: string }][] = [
      [0, { type: 'a' }],
      [29 * 864e5, { type: 'b' }],
    ]
    const ends = (within: '28d' | '30d') =>
      timeline(sequence({ a: 'a', b: 'b' }, { within }), events).map(([time]) => time)
    expect([ends('28d'), ends('30d')]).toEqual([[], [29 * 864e5]])
  })
})

describe('timeouts', () => {
  const abc = { a: 'a', b: 'b', c: 'c' }

  test('report what was bound, once, at the deadline', () => {
    draws(sequence(abc, { within: 4, emit: 'timeouts' }), '-ab---abc----|', '-----t-------|', {
      t: { events: 'a@1 b@2', timedOut: true, start: 1, end: 5 },
    })
  })

  test("come beside the matches with 'both'", () => {
    draws(sequence(ab, { within: 3, emit: 'both' }), '-aab---|', '---m-t-|', {
      m: { events: 'a@1 b', timedOut: false },
      t: { events: 'a@2', timedOut: true },
    })
  })

  test('leave out an event that has matched, even if it is not consumed', () => {
    draws(
      detect(sequence(ab, { within: 3, emit: 'timeouts' }), consume('none')),
      '-ab----|',
      '-------|',
    )
  })

  test('leave out a beginning that a not has ended', () => {
    const rule: Rule = sequence((s) => s.step('a', 'a').not('x').step('b', 'b'), {
      within: 3,
      emit: 'timeouts',
    })
    draws(rule, '-ax-a----|', '-------t-|', { t: 'a@4' })
  })

  test("come at a step's own limit", () => {
    const rule: Rule = sequence((s) => s.step('a', 'a').step('b', 'b', { within: 2 }), {
      emit: 'timeouts',
    })
    draws(rule, '-a----|', '---t--|', { t: 'a' })
  })

  test("are all reported when a step's limit ends together with within", () => {
    const rule: Rule = sequence((s) => s.step('a', 'a').step('b', 'b', { within: 5 }), {
      within: 5,
      emit: 'timeouts',
    })
    draws(rule, '-(aa)------|', '------(tt)-|', { t: 'a' })
  })

  test('come at once for a limit of 0', () => {
    draws(sequence(ab, { within: 0, emit: 'timeouts' }), '-a-b|', '-t--|', { t: 'a' })
  })

  test('are not invented at completion', () => {
    draws(sequence(ab, { within: 9, emit: 'timeouts' }), '-a-|', '---|')
  })
})

describe('at scale', () => {
  test('1,000 finished keys give 1,000 matches, and none is held', () => {
    const health = monitor()
    const events = ['a', 'b'].flatMap((type, time) =>
      Array.from({ length: 1000 }, (_, id) => [time, { type, id }] as const),
    )
    const matches = timeline(
      (source) =>
        source.pipe(
          detect(
            sequence(ab, { within: '1h' }),
            partitionBy((e) => e.id),
            health,
          ),
        ),
      events,
      { until: 5, complete: false },
    )
    expect(new Set(matches.map(([, match]) => match.key)).size).toBe(1000)
    expect(matches).toHaveLength(1000)
    expect(health.figures()).toMatchObject({ keys: 0, events: 0, deadlines: 0 })
  })

  test('a sequence of 50 steps needs no search of combinations', () => {
    const steps = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`s${index}`, 'a']))
    const matches = outputs(detect(sequence(steps), select('last')), spell('a'.repeat(500)))
    expect(matches).toHaveLength(10)
  })
})

describe('bad input', () => {
  test.each([-5, NaN, '5 sec', '5S', '1,5s', null])('within: %s', (within) => {
    refuses(() => sequence(ab, { within: within as never }), 'sequence: within is', "'5s'")
  })

  test('a misspelt option or word lists the right ones', () => {
    refuses(() => sequence(ab, { withn: 5 } as never), 'withn', '"within"')
    refuses(() => sequence(ab, { gap: 'next' as never }), 'next', '"nearest"')
    refuses(() => sequence(ab, { within: 5, emit: 'timeout' as never }), '"timeouts"')
  })

  test.each([[{}], [['a', 'b']], ['a'], [undefined]])('steps: %j', (steps) => {
    refuses(() => sequence(steps as never), 'no steps', "Write { a: 'A', b: 'B' }")
  })

  test('an operand of no known kind', () => {
    refuses(() => sequence({ a: 'a', b: undefined as never }), 'operand b', 'predicate')
  })

  test('a number as a name, which JavaScript would reorder', () => {
    refuses(() => sequence({ b: 'b', 1: 'a' }), '"1"', 'its own name')
  })

  test('timeouts with no deadline', () => {
    refuses(() => sequence(ab, { emit: 'both' }), 'Pass a finite within')
  })

  test.each([NaN, undefined, '12:00'])('the timestamp %s', (at) => {
    const rule: Rule = detect(
      sequence(ab),
      eventTime((e) => e.at),
    )
    fails('invalid', () => outputs(rule, [{ type: 'a', at } as Letter]), 'onInvalid', '"type":"a"')
  })
})
