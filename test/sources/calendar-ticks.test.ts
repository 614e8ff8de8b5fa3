import { take } from 'rxjs'
import { calendarTicks } from 'rxjs-cep'
import { afterEach, expect, it, vi } from 'vitest'

afterEach(() => void vi.useRealTimers().unstubAllEnvs())

function ticks(now: string, count: number, pattern: string, zone?: string) {
  vi.stubEnv('TZ', 'Asia/Kathmandu').useFakeTimers({ now: Date.parse(now) })
  const seen: string[] = []
  calendarTicks(pattern, { zone })
    .pipe(take(count))
    .subscribe(({ time }) => seen.push(time === Date.now() ? new Date(time).toISOString() : 'late'))
  vi.runAllTimers()
  return seen.map((time) => time.slice(5, 16))
}

it('follows UTC by default', () => {
  expect(ticks('2015-09-04T07:00Z', 1, '0 6 * * MON-FRI')).toEqual(['09-07T06:00'])
})

it('follows a zone through a change of its clocks, with one tick a day', () => {
  const zone = 'Europe/Oslo'
  expect(ticks('2015-03-28T00:00Z', 2, '0 6 * * *', zone)).toEqual(['03-28T05:00', '03-29T04:00'])
  expect(ticks('2015-10-24T12:00Z', 2, '30 2 * * *', zone)).toEqual(['10-25T00:30', '10-26T01:30'])
})

it('makes up for ticks missed in sleep, repeats none, and leaves no timer', () => {
  vi.useFakeTimers({ now: 1 })
  const next = vi.fn()
  const subscription = calendarTicks('0 * * * *', { type: 'hour' }).subscribe(next)
  vi.setSystemTime(2.5 * 36e5).advanceTimersByTime(60_000)
  vi.setSystemTime(0).advanceTimersByTime(3 * 36e5)
  expect(next.mock.calls).toEqual([1, 2, 3].map((hours) => [{ type: 'hour', time: hours * 36e5 }]))
  subscription.unsubscribe()
  expect(vi.getTimerCount()).toBe(0)
})

it('refuses a bad pattern or zone at once', () => {
  expect(() => calendarTicks('daily')).toThrow(/pattern is "daily"/)
  expect(() => calendarTicks('* * * * *', { zone: 'Oslo' })).toThrow(/zone is "Oslo"/)
})
