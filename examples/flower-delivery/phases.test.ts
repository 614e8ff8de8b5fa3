import { timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import type { RawEvent, Store } from './events.js'
import { flowerDelivery, type Notice } from './rules.js'

const MIN = 60_000
const HOUR = 60 * MIN
const DAY = 24 * HOUR

const automatic: Store = { name: 'a', region: 'north', minRanking: 5, assigns: 'automatically' }
const manual: Store = { ...automatic, assigns: 'manually' }

const gps = (at: number, driver: string, region = 'north'): RawEvent => ({
  type: 'gps',
  at,
  driver,
  region,
})
const request = (at: number, order: number, store = automatic): RawEvent => ({
  type: 'request',
  at,
  order,
  store,
  deliverBy: at + 30 * MIN,
})
const bid = (at: number, order: number, driver: string, pickupBy = at + 10 * MIN): RawEvent => ({
  type: 'bid',
  at,
  order,
  driver,
  pickupBy,
})
const said = (
  type: 'choice' | 'pickup' | 'delivery',
  at: number,
  order: number,
  driver: string,
): RawEvent => ({ type, at, order, driver })

/** The notices of some types. A last reading moves the clock to `until`. */
function run(
  events: RawEvent[],
  types: Notice['type'][],
  rankings: Record<string, number> = {},
  until = 20 * DAY,
) {
  const all = [...events, gps(until, 'nobody', 'nowhere')].sort((a, b) => a.at - b.at)
  return timeline(
    flowerDelivery((driver) => rankings[driver] ?? 5),
    all.map((event) => [0, event]),
  )
    .map(([, notice]) => notice)
    .filter((notice) => types.includes(notice.type))
}

describe('phase 1, invitations', () => {
  test('go by the latest reading and the minimum ranking', () => {
    const events = [
      ...['stays', 'leaves', 'poor', 'good'].map((driver) => gps(0, driver)),
      gps(0, 'arrives', 'south'),
      gps(1, 'leaves', 'south'),
      gps(1, 'arrives'),
      request(2, 1),
      gps(3, 'too late'),
    ]
    expect(run(events, ['invitation'], { poor: 4, good: 6 })).toEqual(
      ['stays', 'good', 'arrives'].map((driver) => ({
        type: 'invitation',
        at: 2,
        order: 1,
        driver,
      })),
    )
  })

  test('one reading serves every request', () => {
    expect(run([gps(0, 'x'), request(1, 1), request(2, 2)], ['invitation'])).toMatchObject([
      { order: 1 },
      { order: 2 },
    ])
  })
})

describe('phase 2, assignment', () => {
  const types: Notice['type'][] = ['assignment', 'shortlist', 'no bid', 'no choice']

  test('an automatic store gets the first bidder after 2 minutes', () => {
    const events = [request(0, 1), bid(5, 1, 'x', 9 * MIN), bid(6, 1, 'y')]
    expect(run(events, types, { y: 9 })).toEqual([
      {
        type: 'assignment',
        at: 2 * MIN,
        order: 1,
        driver: 'x',
        pickupBy: 9 * MIN,
        deliverBy: 30 * MIN,
      },
    ])
  })

  test.each([automatic, manual])('a bid on the deadline is no bid ($assigns)', (store) => {
    expect(run([request(0, 1, store), bid(2 * MIN, 1, 'x')], types)).toEqual([
      { type: 'no bid', at: 2 * MIN, order: 1 },
    ])
  })

  const rankings = { a: 5, b: 9, c: 6, d: 7, e: 5, f: 8, g: 6 }
  const auction = [
    request(0, 1, manual),
    ...Object.keys(rankings).map((driver, i) => bid(i + 1, 1, driver)),
  ]

  test('a manual store is sent the best 5, and chooses among them', () => {
    const choices = [said('choice', 2 * MIN + 1, 1, 'a'), said('choice', 3 * MIN - 1, 1, 'g')]
    expect(run([...auction, ...choices], types, rankings)).toMatchObject([
      {
        type: 'shortlist',
        at: 2 * MIN,
        bids: ['b', 'f', 'd', 'c', 'g'].map((driver) => ({ driver })),
      },
      { type: 'assignment', at: 3 * MIN - 1, driver: 'g', pickupBy: 7 + 10 * MIN },
    ])
  })

  test('a choice off the list, or after 1 minute, is no choice', () => {
    const choices = [said('choice', 2 * MIN + 1, 1, 'a'), said('choice', 3 * MIN, 1, 'b')]
    expect(run([...auction, ...choices], types, rankings)).toMatchObject([
      { type: 'shortlist' },
      { type: 'no choice', at: 3 * MIN, order: 1 },
    ])
  })
})

describe('phase 3, alerts', () => {
  const assigned = [request(0, 1), bid(1, 1, 'x', 12 * MIN)]
  const alerts = (pickup: number, delivery: number) =>
    run(
      [...assigned, said('pickup', pickup, 1, 'x'), said('delivery', delivery, 1, 'x')],
      ['late pickup', 'late delivery'],
    )

  test('none for confirmations just in time', () => {
    expect(alerts(17 * MIN - 1, 40 * MIN - 1)).toEqual([])
  })

  test('come 5 and 10 minutes after the committed times', () => {
    expect(alerts(18 * MIN, 50 * MIN)).toEqual([
      { type: 'late pickup', at: 17 * MIN, order: 1, driver: 'x' },
      { type: 'late delivery', at: 40 * MIN, order: 1, driver: 'x' },
    ])
  })
})

describe('phase 4, rankings', () => {
  /** Rounds of 20 hourly deliveries; the last so many of each are late. */
  const rounds = (...lates: number[]): RawEvent[] =>
    lates.flatMap((late, round) =>
      Array.from({ length: 20 }, (_, i) => {
        const order = round * 20 + i
        const at = order * HOUR
        const delivered = at + (i >= 20 - late ? 45 : 25) * MIN
        return [
          request(at, order),
          bid(at + 1, order, 'x'),
          said('delivery', delivered, order, 'x'),
        ]
      }).flat(),
    )

  test('rise with no alert, stay with 1 to 5, and fall with 6', () => {
    expect(run(rounds(0, 1, 5, 6), ['review'])).toMatchObject([
      { at: 19 * HOUR + 25 * MIN, driver: 'x', change: 1 },
      { at: 39 * HOUR + 45 * MIN, change: 0 },
      { change: 0 },
      { change: -1 },
    ])
  })

  test('only a rise straight after a fall is an improvement', () => {
    expect(run(rounds(6, 2, 0, 7, 0, 0), ['improvement'])).toEqual([
      { type: 'improvement', at: 99 * HOUR + 25 * MIN, driver: 'x' },
    ])
  })

  test('feed back into phase 1, from the very next event', () => {
    const fall = 19 * HOUR + 45 * MIN
    const probes = [request(fall - 1, 101), request(fall, 102), request(41 * HOUR, 103)]
    const invited = run([gps(0, 'x'), ...rounds(6, 0), ...probes], ['invitation'])
    const orders = invited.map((notice) => 'order' in notice && notice.order)
    expect(orders).toEqual([...Array(20).keys(), 101, 103])
  })
})

describe('phase 5, the monthly report', () => {
  /** Assignments by driver for each day from `first` on; null is a day off. */
  function report(table: Record<string, (number | null)[]>, first = 0, until = 31 * DAY) {
    let order = 0
    const events = Object.entries(table).flatMap(([driver, counts]) =>
      counts.flatMap((count, day) => {
        if (count === null) return []
        const at = (first + day) * DAY + HOUR
        const jobs = Array.from({ length: count }, () => [
          request(at, ++order),
          bid(at + 1, order, driver),
        ])
        return [gps(at, driver), ...jobs.flat()]
      }),
    )
    return run(events, ['report'], {}, until)
  }

  test('names the weak, the idle and the improving', () => {
    const table = { a: [4, 4, 3], b: [4, 5, 5], c: [6, 0, 6], d: [5, null, 7], e: [7, null, 5] }
    expect(report(table)).toEqual([
      {
        type: 'report',
        at: 31 * DAY,
        month: 0,
        drivers: {
          'permanently weak': ['a'],
          idle: ['c'],
          'consistently weak': [],
          'consistently strong': [],
          improving: ['b', 'd'],
        },
      },
    ])
  })

  test('comes even if it names nobody', () => {
    const [only, ...others] = report({ a: [6, 5], b: [7, 6] })
    expect(others).toEqual([])
    expect(only?.type === 'report' && Object.values(only.drivers)).toEqual([[], [], [], [], []])
  })

  // 6 6 6 6 1 has mean 5 and deviation 2; 6 6 6 6 11 has mean 7 and deviation 2.
  test.each([
    [[1, 1], ['e'], []],
    [[11, 11], [], ['e']],
    [[1, 11], [], []],
    [[11, 6], [], []],
  ])('exactly 2 deviations count, on every day: %j', (e, weak, strong) => {
    expect(report({ a: [6, 6], b: [6, 6], c: [6, 6], d: [6, 6], e })).toMatchObject([
      { drivers: { 'consistently weak': weak, 'consistently strong': strong } },
    ])
  })

  test("a month's last day stays in it, and is not compared with the next", () => {
    expect(report({ a: [6, 0, 7], b: [6, 7, 1] }, 29, 59 * DAY)).toMatchObject([
      { month: 0, drivers: { idle: ['a'], 'permanently weak': [], improving: ['b'] } },
      { month: 31 * DAY, drivers: { idle: [], 'permanently weak': ['b'], improving: ['a', 'b'] } },
    ])
  })
})
