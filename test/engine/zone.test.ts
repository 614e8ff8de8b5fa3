import { firstValueFrom } from 'rxjs'
import { calendarTicks, calendarWindow, timeFromText } from 'rxjs-cep'
import { expect, it, onTestFinished, vi } from 'vitest'

it.each([
  ['-04:00', '13:00'],
  ['GMT-04:00', '13:00'],
  ['+0530', '03:30'],
  ['UTC+2', '07:00'],
  ['+00:00', '09:00'],
  ['Asia/Tokyo', '00:00'],
])('takes the zone %s wherever one is asked for', async (zone, nineInUtc) => {
  const nine = Date.parse(`2015-09-01T${nineInUtc}Z`)
  expect(timeFromText({ zone }).decode('2015-09-01 09:00')).toMatchObject({ right: nine })
  expect(() => calendarWindow({ zone })).not.toThrow()
  vi.stubEnv('TZ', 'Asia/Kathmandu').useFakeTimers({ now: nine - 1000 })
  onTestFinished(() => void vi.unstubAllEnvs().useRealTimers())
  const tick = firstValueFrom(calendarTicks('0 9 * * *', { zone }))
  vi.advanceTimersByTime(864e5)
  expect((await tick).time).toBe(nine)
})

it.each(['+24:00', '+530', '04:00', 'Oslo', '', null])('refuses the zone %j', (zone) => {
  expect(() => calendarWindow({ zone: zone as string })).toThrow(/Write an IANA name/)
})
