import type { Type } from 'io-ts'
import { Temporal } from 'temporal-polyfill'
import { checkOptions, oneOf } from '../engine/options.js'
import { toZone } from '../engine/zone.js'
import { finiteCodec, toAscii } from './number-from-text.js'
import { commonSpellings, readSpelt, statedSpelling } from './time-formats.js'

/** The options of `timeFromText`. */
export interface TimeOptions {
  /** How times are written: one of these names, or a pattern such as `'DD/MM/YYYY HH:mm'`. */
  readonly format?:
    | 'day-first'
    | 'month-first'
    | 'epoch-seconds'
    | 'epoch-ms'
    | 'spreadsheet'
    | (string & {})
    | undefined
  /** The zone of times that have no offset, such as `'Europe/Oslo'`. Default: UTC. */
  readonly zone?: string | undefined
  /** Which moment to take when a change of the clocks repeats or skips a time. Default: it is invalid. */
  readonly disambiguation?: 'earlier' | 'later' | undefined
}

const DAY = 864e5
/** Spreadsheets count days from 30 December 1899. */
const SPREADSHEET_DAYS_TO_1970 = 25569

/**
 * An io-ts codec for a timestamp, which it gives as ms since 1970.
 *
 * With no `format` it reads ISO 8601, `2015-09-01 11:25:00`, `1 Sep 2015`, `01.09.2015`, and epoch seconds
 * or ms of 10 or 13 digits. What could mean two moments, such as `03/04/2015`, is invalid, and the
 * message names the option that settles it. The host's zone is never used.
 */
export function timeFromText(options: TimeOptions = {}): Type<number, number> {
  checkOptions(options, 'timeFromText', 'format zone disambiguation')
  const { format } = options
  const toUtc = inZone(options)
  const counts = /^(epoch-seconds|epoch-ms|spreadsheet)$/.test(format ?? '')
  const common = format === undefined || format === 'day-first' || format === 'month-first'
  const spellings = counts
    ? []
    : common
      ? commonSpellings(format as 'day-first' | 'month-first' | undefined)
      : [statedSpelling(format)]

  const fromCount = (count: number): number | string => {
    if (format === 'spreadsheet') {
      // The fraction of a day is saved with too few digits for more than seconds.
      return Math.abs(count) < 3e6
        ? toUtc(Math.round((count - SPREADSHEET_DAYS_TO_1970) * 86400) * 1e3)
        : NaN
    }
    if (format === 'epoch-ms' || (common && count >= 1e12 && count < 1e13)) {
      return inRange(count)
    }
    if (format === 'epoch-seconds' || (common && count >= 1e9 && count < 1e10)) {
      return inRange(Math.round(count * 1e6) / 1e3)
    }
    return `its unit is unclear. Set format in timeFromText to 'epoch-seconds', 'epoch-ms', 'spreadsheet' (serial days) or a pattern such as 'YYYYMMDD'`
  }

  return finiteCodec('timestamp', (input) => {
    if (input instanceof Date) return +input
    if (typeof input !== 'string' && typeof input !== 'number') return NaN
    const text = toAscii(`${input}`)
    const reading = readSpelt(text, spellings)
    if (reading) {
      const { local, offset } = reading
      if (Number.isNaN(local)) return 'there is no such day or time'
      return offset === undefined ? toUtc(local) : local - offset
    }
    if ((counts || common) && /^-?\d{1,16}([.,]\d+)?$/.test(text)) {
      return fromCount(+text.replace(',', '.'))
    }
    if (format !== undefined) return `expected a timestamp in the format '${format}'`
    // 13/04/2015 too: reading only some days of a file would be worse than reading none.
    return /^\d\d?[-/.]\d\d?[-/.]\d\d/.test(text)
      ? `the order of day and month is ambiguous. Set format to 'day-first' or 'month-first' in timeFromText`
      : `expected a timestamp such as 2015-09-01 11:25:00. For another spelling, set format in timeFromText`
  })
}

function inRange(time: number): number {
  return Number.isNaN(+new Date(time)) ? NaN : time
}

/** Turns a reading of the zone's clocks into a moment, or says why it is not one. */
function inZone({ zone, disambiguation }: TimeOptions): (local: number) => number | string {
  if (disambiguation !== undefined) {
    oneOf(disambiguation, 'timeFromText: disambiguation', ['earlier', 'later'])
  }
  if (zone === undefined) return (local) => local
  zone = toZone(zone, 'timeFromText: zone')
  const at = (time: number, timeZone: string): Temporal.ZonedDateTime =>
    Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(timeZone)
  // Asking Temporal is slow, so it is asked once a day, except around a change of the clocks.
  let day = NaN
  let steadyOffset: number | undefined
  return (local) => {
    if (Math.floor(local / DAY) !== day) {
      day = Math.floor(local / DAY)
      const [before, after] = [-1, 2].map((days) => at((day + days) * DAY, zone).offsetNanoseconds)
      steadyOffset = before === after ? before! / 1e6 : undefined
    }
    if (steadyOffset !== undefined) return local - steadyOffset
    const whole = Math.floor(local)
    const clock = at(whole, 'UTC').toPlainDateTime()
    const resolve = (disambiguation: 'earlier' | 'later'): number =>
      clock.toZonedDateTime(zone, { disambiguation }).epochMilliseconds + (local - whole)
    if (disambiguation || resolve('earlier') === resolve('later')) {
      return resolve(disambiguation ?? 'earlier')
    }
    return `a change of the clocks in ${zone} repeats or skips that time. Set disambiguation to 'earlier' or 'later' in timeFromText`
  }
}
