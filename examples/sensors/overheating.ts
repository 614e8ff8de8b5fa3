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

FILE.csv has the columns timestamp and value, and may be zipped as FILE.csv.gz.
Write - to read standard input.

  --time COLUMN           the title of the timestamps, or their position from 0;
                          give it twice for a date and a time that stand apart
  --value COLUMN          the title of the temperatures, or their position
  --format FORMAT         day-first, month-first, year-first, epoch-seconds, epoch-ms, epoch-us,
                          epoch-ns, spreadsheet, or a pattern such as 'DD/MM/YYYY HH:mm'
  --zone ZONE             such as Europe/Oslo, or --zone=-04:00 (default: UTC)
  --year YEAR             the year of the first row, if the timestamps have none
  --disambiguation WHICH  order, earlier or later, for a time that a change of the clocks repeats
  --decimal MARK          . or ,
  --encoding LABEL        such as windows-1252 or utf-16le (default: utf-8)
  --follow                keep reading as the file grows`

function toColumn(text: string): string | number {
  return /^\d+$/.test(text) ? Number(text) : text
}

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
      time: { ...text, multiple: true, default: ['timestamp'] },
      value: { ...text, default: 'value' },
      format: text,
      zone: text,
      year: text,
      disambiguation: text,
      decimal: text,
      encoding: text,
      follow: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  })
  const { help, time, value, year, decimal, encoding, follow, ...clock } = values
  const [file] = positionals
  if (help) return console.log(USAGE)
  if (file === undefined || positionals.length > 1) throw new Error(USAGE)

  // The codecs check their options, and say what to write instead.
  const codec = t.type({
    timestamp: timeFromText({ ...clock, year: year && Number(year) } as TimeOptions),
    value: numberFromText({ decimal } as NumberOptions),
  })
  const progress = new Progress()
  const readings = fromCsv(file === '-' ? process.stdin : file, codec, {
    columns: { timestamp: time.map(toColumn), value: toColumn(value) },
    encoding,
    follow,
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
