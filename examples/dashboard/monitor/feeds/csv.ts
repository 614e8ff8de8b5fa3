import * as t from 'io-ts'
import { catchError, EMPTY, map, type Observable, take, tap, toArray } from 'rxjs'
import { CepError, fromCsvBlob, type InvalidLine, numberFromText, replay } from 'rxjs-cep'
import { timeFromText } from 'rxjs-cep'
import type { Feed, Point } from '../feed.js'
import { MINUTE, number } from '../format.js'
import { say, skipper } from '../views/message.js'
import type { Layout } from './csv-layout.js'
import { sensorRules, toPoint } from './sensors.js'

const MOST_ROWS = 500_000
const READINGS_IN_VIEW = 2000
const PREVIEW_ROWS = 4
const QUOTED_CHARACTERS = 120

/** Reads a whole file, and plays its readings in order of time. `preview` gets its first rows, as read or not. */
export function sensorFile(
  file: File,
  layout: Layout,
  speed: Observable<number>,
  preview: (rows: readonly (Point | string)[]) => void,
): Observable<Feed> {
  const skip = skipper('row')
  const firstRows: (Point | string)[] = []
  let hasReadings = false
  const note = (row: Point | string): void => {
    if (firstRows.length < PREVIEW_ROWS) firstRows.push(row)
  }
  const onInvalid = ({ line, text }: InvalidLine): void => {
    const why = `Line ${line} can’t be read: ${text.slice(0, QUOTED_CHARACTERS)}`
    note(why)
    skip(why)
  }

  return readingsOf(file, layout, onInvalid).pipe(
    tap((reading) => {
      hasReadings = true
      note(reading)
    }),
    // With the wrong columns no table is found. `toFeed` says so in the page's own words.
    catchError((error: unknown) => {
      if (hasReadings || !(error instanceof CepError)) throw error
      return EMPTY
    }),
    take(MOST_ROWS + 1),
    toArray(),
    tap(() => preview(firstRows)),
    map((readings) => toFeed(file.name, readings, speed, skip)),
    tap({
      next() {
        if (layout.sensor !== undefined || !sharesTime(firstRows)) return
        say('Rows share a time. If they come from several sensors, choose that column.', 'warning')
      },
    }),
  )
}

function readingsOf(
  file: File,
  { delimiter, time, timeOfDay, sensor, value, format, zone, decimal }: Layout,
  onInvalid: (line: InvalidLine) => void,
): Observable<Point> {
  const fields = {
    time: timeFromText({ format, zone, disambiguation: 'order' }),
    value: numberFromText({ decimal }),
  }
  const Row = t.type(sensor === undefined ? fields : { ...fields, sensor: t.string })
  const columns = {
    time: timeOfDay === undefined ? time : [time, timeOfDay],
    value,
    ...(sensor !== undefined && { sensor }),
  }
  return fromCsvBlob(file, Row, { delimiter, columns, onInvalid }).pipe(
    map((row: { time: number; value: number; sensor?: string }) =>
      toPoint({ time: row.time }, row.value, (sensor !== undefined && row.sensor) || undefined),
    ),
  )
}

function sharesTime(rows: readonly (Point | string)[]): boolean {
  const times = rows.flatMap((row) => (typeof row === 'string' ? [] : row.time))
  return new Set(times).size < times.length
}

function toFeed(
  title: string,
  readings: Point[],
  speed: Observable<number>,
  skip: (why: string) => void,
): Feed {
  if (readings.length === 0) {
    throw new Error(
      `No row of ${title} can be read. Choose its columns, and how its dates are written.`,
    )
  }
  if (readings.length > MOST_ROWS) {
    throw new Error(`${title} has over ${number(MOST_ROWS)} readings. Choose a shorter file.`)
  }
  readings.sort((a, b) => a.time - b.time)
  const period = { from: readings[0]!.time, to: readings.at(-1)!.time }
  const share = Math.min(READINGS_IN_VIEW / readings.length, 1)
  const lowest = readings.reduce((least, { value }) => Math.min(least, value), Infinity)
  const highest = readings.reduce((most, { value }) => Math.max(most, value), -Infinity)
  return {
    title,
    span: (period.to - period.from) * share || MINUTE,
    events: replay(readings, { timeOf: (reading) => reading.time, speed }),
    period,
    ...sensorRules({ unit: 'minutes', hot: 30, quiet: 60, lowest, highest }, skip),
  }
}
