/**
 * Each phase of a whole simulated month is worked out again with plain loops. A phase may take the
 * notices of another as given, since that one is checked here too.
 */
import { expect, test } from 'vitest'
import type { RawEvent } from './events.js'
import { flowerDelivery, type Notice } from './rules.js'
import { INITIAL_RANKING, simulate, START } from './simulation.js'

const MIN = 60_000
const DAY = 1440 * MIN

const application = flowerDelivery(() => INITIAL_RANKING)
const { events, notices } = simulate(application, { seed: 7, days: 31 })
const end = events.at(-1)!.at

type Any = RawEvent | Notice
const ofType = <Type extends Any['type']>(list: readonly Any[], type: Type) =>
  list.filter((item): item is Any & { type: Type } => item.type === type)

const byOrder = new Map<number, RawEvent[]>()
for (const event of events) {
  if ('order' in event) byOrder.set(event.order, [...(byOrder.get(event.order) ?? []), event])
}
const about = <Type extends RawEvent['type']>(order: number, type: Type) =>
  ofType(byOrder.get(order)!, type)

const reviews = ofType(notices, 'review')
const ranking = (driver: string, at: number) =>
  reviews.reduce(
    (sum, r) => (r.driver === driver && r.at <= at ? sum + r.change : sum),
    INITIAL_RANKING,
  )

function expectNotices(types: Notice['type'][], expected: { type: string; at: number }[]) {
  const lines = (list: readonly object[]) =>
    list
      .map((item) => JSON.stringify(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))))
      .sort()
  for (const type of types) expect(ofType(notices, type).length, type).toBeGreaterThan(0)
  expect(lines(notices.filter(({ type }) => types.includes(type)))).toEqual(
    lines(expected.filter(({ at }) => at <= end)),
  )
}

test('phase 1: invitations', () => {
  const regions = new Map<string, string>()
  const expected = []
  for (const event of events) {
    if (event.type === 'gps') regions.set(event.driver, event.region)
    if (event.type !== 'request') continue
    const { at, order, store } = event
    for (const [driver, region] of regions) {
      if (region === store.region && ranking(driver, at) >= store.minRanking) {
        expected.push({ type: 'invitation', at, order, driver })
      }
    }
  }
  expectNotices(['invitation'], expected)
})

test('phase 2: assignments and their alerts', () => {
  const expected = []
  for (const { at: opened, order, store, deliverBy } of ofType(events, 'request')) {
    const at = opened + 2 * MIN
    const bids = about(order, 'bid').filter((bid) => bid.at < at)
    const assignment = ({ driver, pickupBy }: (typeof bids)[0], at: number) => ({
      type: 'assignment',
      at,
      order,
      driver,
      pickupBy,
      deliverBy,
    })
    if (bids.length === 0) expected.push({ type: 'no bid', at, order })
    else if (store.assigns === 'automatically') expected.push(assignment(bids[0]!, at))
    else {
      const best = bids
        .sort((a, b) => ranking(b.driver, b.at) - ranking(a.driver, a.at))
        .slice(0, 5)
      expected.push({ type: 'shortlist', at, order, deliverBy, bids: best })
      const choice = about(order, 'choice').find((choice) => choice.at < at + MIN)
      const chosen = best.find((bid) => bid.driver === choice?.driver)
      expected.push(
        chosen ? assignment(chosen, choice!.at) : { type: 'no choice', at: at + MIN, order },
      )
    }
  }
  expectNotices(['assignment', 'shortlist', 'no bid', 'no choice'], expected)
})

test('phase 3: late pickups and deliveries', () => {
  const expected = []
  for (const { order, driver, pickupBy, deliverBy } of ofType(notices, 'assignment')) {
    for (const [step, at] of [
      ['pickup', pickupBy + 5 * MIN],
      ['delivery', deliverBy + 10 * MIN],
    ] as const) {
      if (!about(order, step).some((done) => done.at < at))
        expected.push({ type: `late ${step}`, at, order, driver })
    }
  }
  expectNotices(['late pickup', 'late delivery'], expected)
})

const drivers = [...new Set(ofType(events, 'gps').map(({ driver }) => driver))].sort()

test('phase 4: reviews and improvements', () => {
  const expected = []
  for (const driver of drivers) {
    const alerts = ofType(notices, 'late delivery').filter((alert) => alert.driver === driver)
    const deliveries = ofType(events, 'delivery').filter((done) => done.driver === driver)
    let previous = { at: 0, change: 0 }
    for (const { at } of deliveries.filter((_, i) => i % 20 === 19)) {
      const count = alerts.filter((alert) => alert.at > previous.at && alert.at <= at).length
      const change = Number(count === 0) - Number(count > 5)
      expected.push({ type: 'review', at, driver, change })
      if (previous.change === -1 && change === 1) expected.push({ type: 'improvement', at, driver })
      previous = { at, change }
    }
  }
  expectNotices(['review', 'improvement'], expected)
})

test('phase 5: the report for April', () => {
  const days = Array.from({ length: 30 }, () => new Map<string, number>())
  for (const { type, at, driver } of [...ofType(events, 'gps'), ...ofType(notices, 'assignment')]) {
    const day = days[Math.floor((at - START) / DAY)]
    day?.set(driver, (day.get(driver) ?? 0) + Number(type === 'assignment'))
  }
  const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length
  const score = (day: Map<string, number>, count: number) => {
    const average = mean([...day.values()])
    return (count - average) / Math.sqrt(mean([...day.values()].map((n) => (n - average) ** 2)))
  }
  const whose = (test: (counts: number[], scores: number[]) => boolean) =>
    drivers.filter((driver) => {
      const active = days.filter((day) => day.has(driver))
      return test(
        active.map((day) => day.get(driver)!),
        active.map((day) => score(day, day.get(driver)!)),
      )
    })
  expect(ofType(notices, 'report')).toEqual([
    {
      type: 'report',
      at: Date.UTC(2025, 4, 1),
      month: START,
      drivers: {
        'permanently weak': whose((counts) => Math.max(...counts) < 5),
        idle: whose((counts) => counts.includes(0)),
        'consistently weak': whose((_, scores) => Math.max(...scores) <= -2),
        'consistently strong': whose((_, scores) => Math.min(...scores) >= 2),
        improving: whose((counts) => counts.every((count, i) => count >= (counts[i - 1] ?? 0))),
      },
    },
  ])
})

test('a seed gives one run, and a second subscription starts afresh', () => {
  const again = simulate(application, { seed: 7, days: 2 })
  expect(again.notices).toEqual(notices.slice(0, again.notices.length))
  expect(simulate(application, { seed: 8, days: 1 }).events[0]).not.toEqual(events[0])
})
