// Prints one line for each time a machine stayed above 100 degrees for more than 30 minutes.
import { parseArgs } from 'node:util'
import * as t from 'io-ts'
import { map, tap, type Observable } from 'rxjs'
import { detect, eventTime, numberFromText, timeFromText } from 'rxjs-cep'
import type { NumberOptions, TimeOptions } from 'rxjs-cep'
import { fromCsv } from 'rxjs-cep/node'
import { Progress } from './progress.js'
import { overheating, type Reading } from './rule.js'

const USAGE = `Usage: npm run -s example:sensors -- FILE.csv [options]

FILE.csv has the columns timestamp and value. Write - to read standard input.

  --format FORMAT         day-first, month-first, epoch-seconds, epoch-ms, spreadsheet,
                          or a pattern such as 'DD/MM/YYYY HH:mm'
  --zone ZONE             the zone of the timestamps, such as Europe/Oslo (default: UTC)
  --disambiguation WHICH  earlier or later, for a time that a change of the clocks repeats
  --decimal MARK          . or ,`

function findAlarms(readings: Observable<Reading>, progress: Progress): Observable<string> {
  const iso = (time: number): string => new Date(time).toISOString()
  const setAside = ({ timestamp }: Reading, why: string): void =>
    progress.setAside(new Error(`The reading of ${iso(timestamp)} ${why}`))
  return readings.pipe(
    tap(() => progress.count()),
    detect(
      overheating(),
      eventTime((reading) => reading.timestamp, {
        lateness: '1h',
        maxJump: '1d',
        onLate: (reading) =>
          setAside(
            reading,
            'comes after one that is over an hour newer. Sort the file oldest first, or mend that time.',
          ),
        onInvalid: (reading) =>
          setAside(reading, 'is more than a day ahead of those around it. Check its time.'),
      }),
    ),
    map((alarm) => `${iso(alarm.time)} overheating: above 100 since ${iso(alarm.start)}`),
  )
}

function main(): void {
  const text = { type: 'string' } as const
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      format: text,
      zone: text,
      disambiguation: text,
      decimal: text,
      help: { type: 'boolean', short: 'h' },
    },
  })
  const { help, decimal, ...time } = values
  const [file] = positionals
  if (help) return console.log(USAGE)
  if (file === undefined || positionals.length > 1) throw new Error(USAGE)

  // The codecs check their options, and say what to write instead.
  const codec = t.type({
    timestamp: timeFromText(time as TimeOptions),
    value: numberFromText({ decimal } as NumberOptions),
  })
  const progress = new Progress()
  const readings = fromCsv(file === '-' ? process.stdin : file, codec, {
    onInvalid: (_, error) => progress.skip(error),
  })
  let alarms = 0
  findAlarms(readings, progress).subscribe({
    next(line) {
      alarms++
      console.log(line)
    },
    error: fail,
    complete() {
      console.error(progress.summary(alarms))
      const doubt = progress.doubt()
      if (doubt) fail(`Too little of the file is usable (--help lists the options). ${doubt}`)
    },
  })
}

function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 1
}

try {
  main()
} catch (error) {
  fail(error)
}
