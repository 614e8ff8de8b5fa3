import fc from 'fast-check'
import { timeFromText, type TimeOptions } from 'rxjs-cep'
import { afterAll, beforeAll, expect, it, vi } from 'vitest'

beforeAll(() => void vi.stubEnv('TZ', 'Asia/Kathmandu'))
afterAll(() => void vi.unstubAllEnvs())

function read(input: unknown, options?: TimeOptions) {
  const result = timeFromText(options).decode(input)
  return result._tag === 'Right' ? result.right : result.left[0]!.message
}

const moment = Date.UTC(2015, 8, 1, 13, 25)

it.each<[unknown, TimeOptions?]>([
  ['2015-09-01T13:25:00.000Z'],
  ['2015-09-01 13:25:00'],
  ['2015-09-01T18:55+05:30'],
  ['2015-09-01 06:25:00 -0700', { zone: 'Europe/Oslo' }],
  ['20150901T132500Z'],
  ['2015/9/1 1:25 PM'],
  ['01.09.2015 13:25'],
  ['Tue, 01 Sep 2015 13:25:00 GMT'],
  ['September 1, 2015, 1:25pm'],
  [`${moment / 1000}`],
  [moment],
  [new Date(moment)],
  ['1/9/15 13:25', { format: 'day-first' }],
  ['9/1/2015 1:25:00 PM', { format: 'month-first' }],
  ['42248.559028', { format: 'spreadsheet' }],
  ['201509011325', { format: 'YYYYMMDDHHmm' }],
  ['13.25 (01|09|15)', { format: 'HH.mm (DD|MM|YY)' }],
  ['2015-09-01 15:25', { zone: 'Europe/Oslo' }],
])('reads %j with %j', (input, options) => expect(read(input, options)).toBe(moment))

it('keeps fractions, midnight and noon, and takes any count in a stated unit', () => {
  expect(read('2015-09-01 13:25:00,25')).toBe(moment + 250)
  expect(read(`${moment / 1000}.123`)).toBe(moment + 123)
  expect(read('2015-09-01 12:00 AM')).toBe(Date.UTC(2015, 8, 1))
  expect(read('2015-09-01 12:00 PM')).toBe(Date.UTC(2015, 8, 1, 12))
  expect(read('2015-08-31 24:00')).toBe(Date.UTC(2015, 8, 1))
  expect(read(5, { format: 'epoch-seconds' })).toBe(5000)
  expect(read('5', { format: 'epoch-ms' })).toBe(5)
})

it.each<[unknown, RegExp, TimeOptions?]>([
  ['03/04/2015', /ambiguous.*'day-first' or 'month-first'/],
  ['13/04/2015 10:00', /ambiguous/],
  ['42248.5', /unit is unclear/],
  ['201509011325', /unit is unclear/],
  ['2015-02-29', /no such day/],
  ['2015-13-01', /no such day/],
  ['1 Foo 2015', /no such day/],
  ['2015-09-01 24:01', /no such day or time/],
  ['2015-09-01 13:25 EST', /expected a timestamp/],
  ['', /expected a timestamp/],
  [null, /expected a timestamp/],
  [new Date(NaN), /expected a timestamp/],
  ['9999999999999999', /expected a timestamp/, { format: 'epoch-seconds' }],
  ['2015-09-01', /format 'DD.MM.YYYY'/, { format: 'DD.MM.YYYY' }],
  ['2015-10-25 02:30', /repeats or skips.*disambiguation/, { zone: 'Europe/Oslo' }],
  ['2015-03-29 02:30', /repeats or skips/, { zone: 'Europe/Oslo' }],
])('refuses %j', (input, why, options) => expect(read(input, options)).toMatch(why))

it('gives back every moment from the reading that Intl shows in a zone', () => {
  const zones = fc.constantFrom('Europe/Oslo', 'America/New_York', 'Australia/Lord_Howe')
  // Around the days on which these zones change their clocks.
  const days = fc.constantFrom('03-08', '03-29', '04-05', '10-04', '10-25', '11-01', '07-01')
  fc.assert(
    fc.property(zones, days, fc.integer({ min: -96, max: 96 }), (zone, day, halfHours) => {
      const time = Date.parse(`2015-${day}`) + halfHours * 18e5
      const show = (time: number) => new Date(time).toLocaleString('sv', { timeZone: zone })
      const fitting = [-2, -1, 0, 1, 2]
        .map((step) => time + step * 18e5)
        .filter((other) => show(other) === show(time))
      expect(read(show(time), { zone, disambiguation: 'earlier' })).toBe(fitting[0])
      expect(read(show(time), { zone, disambiguation: 'later' })).toBe(fitting.at(-1))
    }),
    { seed: 4, numRuns: 200, examples: [['Europe/Oslo', '10-25', 1]] },
  )
})

it('refuses a bad zone or format at once', () => {
  expect(() => timeFromText({ zone: 'Oslo' })).toThrow(/zone is "Oslo"/)
  for (const format of ['dd/MM/yyyy', 'HH:mm', 'YYYY-MM-DD HH:MM']) {
    expect(() => timeFromText({ format })).toThrow(/format is.*pattern/)
  }
})
