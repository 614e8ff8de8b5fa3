import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { absence, consume, detect, inclusive, limits, partitionBy, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'
import {
  heldAt,
  limit,
  live,
  NOTHING,
  type Reading,
  reading,
  replayed,
  streams,
} from './support/patterns.js'

const order = (at: number, v = 0, key = 'x') => reading(at, v, 'o', key)
const delivery = (at: number, v = 0, key = 'x') => reading(at, v, 'd', key)
const late = absence<Reading>({ after: 'o', missing: 'd', within: 5 })

describe('with a trigger', () => {
  test.each([
    ['emits at the deadline', '-o---d---o-------|', '--------------m--|', 'o@9'],
    ['an event on the deadline is too late', '-o----d-|', '------m-|', 'o@1'],
    ['one event answers every open trigger', '-oo-d-----|', '----------|', ''],
    ['an earlier event answers nothing', 'do------|', '------m-|', 'o@1'],
    ['a deadline pending at completion is not reported', '-o--d-o--|', '---------|', ''],
  ])('%s', (_, input, output, m) => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot(input)
      expectObservable(source.pipe(absence({ after: 'o', missing: 'd', within: 5 }))).toBe(output, {
        m,
      })
      expectSubscriptions(source.subscriptions).toBe(`^${'-'.repeat(input.length - 2)}!`)
    })
  })

  test('an inclusive limit takes an event on the deadline, and stamps the deadline', () => {
    marbles(({ hot, expectObservable }) => {
      const output = hot('-o----d-o-------|').pipe(
        absence({ after: 'o', missing: 'd', within: inclusive(5) }),
      )
      expectObservable(output).toBe('--------------m-|', {
        m: { events: 'o@8', start: 8, end: 13, time: 13, detectedAt: 14 },
      })
    })
  })

  test('within may depend on the trigger, and a negative one is due at once', () => {
    const rule = absence<Reading>({
      after: 'o',
      missing: 'd',
      within: (e) => (e.v === 0 ? '1s' : e.v),
    })
    const matches = live(rule, [order(0), order(1, 9), order(2, 3), order(4, -7)], 2000)
    expect(matches.map((m) => [m.start, m.end])).toEqual([
      [4, 4],
      [2, 5],
      [1, 10],
      [0, 1000],
    ])
  })

  test('a trigger with no valid wait goes to onInvalid, or fails the stream', () => {
    const invalid: Reading[] = []
    const options = { after: 'o', missing: 'd', within: (e: Reading) => e.v }
    const events = [order(0, NaN), order(1, 2)]
    const rule = absence<Reading>({ ...options, onInvalid: (e) => invalid.push(e) })
    expect(live(rule, events, 9).map((m) => m.time)).toEqual([3])
    expect(invalid).toEqual([events[0]])
    expect(() => live(absence<Reading>(options), events)).toThrow(/within gave NaN.*onInvalid/)
  })

  test('waits 30 days, and for Infinity holds nothing', () => {
    const month = absence<Reading>({ after: 'o', missing: 'd', within: '30d' })
    expect(timeline(month, [[0, order(0)]], { until: '90d' }).map(([at]) => at)).toEqual([
      30 * 864e5,
    ])
    const never = absence<Reading>({ after: 'o', missing: 'd', within: Infinity })
    expect(heldAt(never, [order(0)], 1)).toEqual(NOTHING)
    expect(replayed(never, [order(0)], 'expire')).toEqual([])
  })

  test('frees a key once it is answered or reported', () => {
    const events = [order(0), order(0, 0, 'y'), order(1), delivery(2)]
    expect(heldAt(late, events, 4)).toEqual({ events: 1, keys: 1, deadlines: 1 })
    expect(heldAt(late, events, 5)).toEqual(NOTHING)
  })

  test('a trigger over the limit is handed over', () => {
    const spilt: Reading[] = []
    const rule = detect(late, limits({ events: 1, onOverflow: (e) => spilt.push(e) }))
    expect(live(rule, [order(0), order(1), order(5)], 20).map((m) => m.time)).toEqual([5, 10])
    expect(spilt).toEqual([order(1)])
  })

  test('a closing window drops its triggers', () => {
    const rule = detect(late, tumblingWindow({ size: 10 }))
    expect(live(rule, [order(4), order(5), order(6)], 30).map((m) => m.time)).toEqual([9])
  })

  test('keeps 100,000 triggers that expire in reverse', () => {
    const events = Array.from({ length: 100_000 }, (_, i) => order(0, 100_000 - i))
    const matches = replayed(
      absence<Reading>({ after: 'o', missing: 'd', within: (e) => e.v }),
      events,
      'expire',
    )
    expect(matches).toHaveLength(100_000)
    expect(matches.every((m, i) => m.time === i + 1 && m.events.after.v === i + 1)).toBe(true)
  })

  test('agrees with a scan, in its order across keys too', () => {
    const flags = fc.record({
      closed: fc.boolean(),
      own: fc.boolean(),
      linked: fc.boolean(),
      overlap: fc.boolean(),
    })
    fc.assert(
      fc.property(streams, flags, (events, { closed, own, linked, overlap }) => {
        const waitOf = (e: Reading) => (own ? e.v + 2 : 4)
        const missing = (e: Reading) => e.type === 's' || (overlap && e.v > 2)
        const expected = events
          .filter((trigger, i) => {
            const due = trigger.at + waitOf(trigger)
            const answers = (e: Reading) =>
              e.key === trigger.key &&
              missing(e) &&
              (!linked || e.v >= trigger.v) &&
              (closed ? e.at <= due : e.at < due)
            return trigger.type === 'r' && !events.slice(i + 1).some(answers)
          })
          .map((e) => [e.at + waitOf(e), events.indexOf(e)] as const)
          .sort((a, b) => a[0] - b[0])
        const rule = detect(
          absence<Reading>({
            after: 'r',
            missing,
            within: own ? (e) => limit(waitOf(e), closed) : limit(4, closed),
            where: linked ? (e, { after }) => e.v >= after.v : undefined,
          }),
          partitionBy((e) => e.key),
        )
        for (const matches of [replayed(rule, events, 'expire'), live(rule, events, 300)]) {
          expect(matches.map((m) => [m.time, events.indexOf(m.events.after)])).toEqual(expected)
        }
      }),
      { seed: 1, numRuns: 400 },
    )
  })

  test('passes the stock checks', () => {
    checkOperator(late, [order(0), delivery(1), order(2)], { wait: 9 })
  })
})

describe('with missing alone', () => {
  test('reports each finished window without it, empty ones too', () => {
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot('-d----x----------d----|')
      expectObservable(
        source.pipe(detect(absence({ missing: 'd' }), tumblingWindow({ size: 5 }))),
      ).toBe('----------m----n------|', {
        m: { start: 5, end: 10 },
        n: { start: 10, end: 15 },
      })
      expectSubscriptions(source.subscriptions).toBe('^---------------------!')
    })
  })

  test('notices a key that never sends anything', () => {
    const rule = detect(
      absence<Reading>({ missing: (e) => e.v > 10_000 }),
      tumblingWindow({ size: 10 }),
      partitionBy((e) => e.key, { keys: ['x', 'y', 'z'] }),
    )
    const matches = live(rule, [order(1, 20_000), order(2, 5, 'y')], 10)
    expect(matches.map((m) => m.key)).toEqual(['y', 'z'])
  })

  test('outside a window, decides at completion', () => {
    const rule = absence<Reading>({ missing: 'd' })
    expect(live(rule, [order(3)])).toMatchObject([{ events: {}, start: 0, end: 3 }])
    expect(live(rule, [delivery(1), order(3)])).toEqual([])
  })
})

test.each([
  [{ after: 'o', missing: 'd' }, /within is undefined/],
  [{ after: 'o', missing: 'd', within: -1 }, /within is -1/],
  [{ after: 'o', missing: 'd', within: '5 min' }, /within is "5 min"/],
  [{ after: 'o', within: 5 }, /missing is undefined/],
  [{ missing: 'd', within: 5 }, /within needs after.*silence/],
  [{ missing: 'd', where: () => true }, /where needs after/],
  [{ after: 'o', missing: 'd', witin: 5 }, /"witin"/],
])('refuses %j', (options, message) => {
  expect(() => absence(options as never)).toThrow(message)
})

test('takes no consumption policy', () => {
  expect(() => detect(late, consume('none'))).toThrow(/does not apply to absence/)
})
