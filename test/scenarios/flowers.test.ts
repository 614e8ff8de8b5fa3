import { from } from 'rxjs'
import { caused, checkpoint, detect, eventTime, lineage } from 'rxjs-cep'
import { expect, test } from 'vitest'
import type { RawEvent } from '../../examples/flower-delivery/events.js'
import { flowerDelivery, flowerNetwork } from '../../examples/flower-delivery/rules.js'
import { simulate } from '../../examples/flower-delivery/simulation.js'
import { summary } from '../../examples/flower-delivery/summary.js'
import { collect, memoryStore } from '../checkpoint/support.js'

const ranking = (): number => 5
const run = simulate(flowerDelivery(ranking), { seed: 7, days: 2 })
const last: RawEvent = { type: 'gps', at: Date.UTC(2025, 4, 2), driver: 'x', region: 'home' }
const events = [...run.events, last]
const onTime = eventTime((e: RawEvent) => e.at)

test('the whole network goes on from checkpoints', () => {
  const rule = detect(flowerNetwork(ranking), onTime)
  const store = memoryStore()
  const resumed = []
  for (let cut = 0; cut < events.length; cut += 700) {
    const part = from(events.slice(cut, cut + 700))
    resumed.push(...collect(part.pipe(detect(rule, checkpoint(store, { atEnd: 'pause' })))))
  }
  expect(resumed.at(-1)).toMatchObject({ value: { rule: 'reports' } })
  expect(resumed.map(({ value }) => value)).toEqual(collect(from(events).pipe(rule)))
})

test("a late delivery is caused by its own order's request, and by no other", () => {
  const outputs = collect(from(events).pipe(detect(flowerNetwork(ranking), lineage(), onTime)))
  const alerts = outputs.flatMap(({ event }) => (event.type === 'late delivery' ? [event] : []))
  const requests = events.filter((event) => event.type === 'request')
  expect(alerts.length).toBeGreaterThan(5)
  for (const alert of alerts) {
    expect(requests.filter((request) => caused(request, alert))).toMatchObject([
      { order: alert.order },
    ])
  }
})

test('the summary tells the story of a late order', () => {
  expect(summary(run)).toMatch(
    /Order \d+.*request.*invitation.*bid.*shortlist.*choice.*assignment.*late delivery/s,
  )
})
