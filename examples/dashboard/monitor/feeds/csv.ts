import * as t from 'io-ts'
import { defer, map, type Observable, take, toArray } from 'rxjs'
import { fromCsvBlob, numberFromText, replay, timeFromText } from 'rxjs-cep'
import type { Feed, Point } from '../feed.js'
import { MINUTE, number } from '../format.js'
import { skipper } from '../views/message.js'
import { sensorRules, toPoint } from './sensors.js'

const MOST_ROWS = 500_000
const READINGS_IN_VIEW = 2000

const Row = t.intersection([
  t.type({ timestamp: timeFromText(), value: numberFromText() }),
  t.partial({ sensor: t.string }),
])

/** Reads a whole file, and plays its readings in order of time. */
export function sensorFile(file: File, speed: Observable<number>): Observable<Feed> {
  return defer(() => {
    const skip = skipper('row')
    let firstProblem: string | undefined
    const onInvalid = (_: unknown, error: Error): void => {
      firstProblem ??= error.message
      skip(error)
    }

    const toFeed = (readings: Point[]): Feed => {
      if (readings.length === 0) {
        throw new Error(`${file.name} has no usable readings. ${firstProblem ?? 'It has no rows.'}`)
      }
      if (readings.length > MOST_ROWS) {
        throw new Error(
          `${file.name} has over ${number(MOST_ROWS)} readings. Choose a shorter file.`,
        )
      }
      readings.sort((a, b) => a.time - b.time)
      const period = { from: readings[0]!.time, to: readings.at(-1)!.time }
      const share = Math.min(READINGS_IN_VIEW / readings.length, 1)
      return {
        title: file.name,
        drawAs: 'lines',
        span: (period.to - period.from) * share || MINUTE,
        events: replay(readings, { timeOf: (reading) => reading.time, speed }),
        period,
        rules: sensorRules({ unit: 'minutes', hot: 30, quiet: 60 }, skip),
      }
    }

    return fromCsvBlob(file, Row, { onInvalid }).pipe(
      map(({ timestamp, value, sensor }) => toPoint(timestamp, value, sensor)),
      take(MOST_ROWS + 1),
      toArray(),
      map(toFeed),
    )
  })
}
