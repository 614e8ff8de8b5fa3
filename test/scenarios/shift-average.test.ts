import { deferred, detect, threshold, tumblingWindow } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { expect, it } from 'vitest'

const HOUR = 3_600_000

it("reports a shift whose average delivery time is above 30 minutes, at the shift's end", () => {
  const deliveries: [`${number}h`, { minutes: number }][] = [
    // 06:00 to 14:00 is above 30 at first, and ends on exactly 30.
    ['7h', { minutes: 50 }],
    ['9h', { minutes: 20 }],
    ['13h', { minutes: 20 }],
    // 14:00 to 22:00 averages 35.
    ['14h', { minutes: 25 }],
    ['21h', { minutes: 45 }],
    // The night has no deliveries, and the next shift is unfinished.
    ['31h', { minutes: 90 }],
  ]
  const outputs = timeline(
    (source) =>
      source.pipe(
        detect(
          threshold({ value: (e) => e.minutes, aggregate: 'avg', above: 30 }),
          deferred(),
          tumblingWindow({ size: '8h', offset: '6h' }),
        ),
      ),
    deliveries,
  )
  expect(outputs).toMatchObject([
    [22 * HOUR, { value: 35, window: { start: 14 * HOUR, end: 22 * HOUR } }],
  ])
})
