// Reading and decoding files, against the least that papaparse needs for the same job.
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as t from 'io-ts'
import Papa from 'papaparse'
import { mergeByTime, numberFromText, timeFromText } from 'rxjs-cep'
import { fromCsv, resumableCsv } from 'rxjs-cep/node'
import { checkCount, quantile, usedHeap } from './measure.js'
import { megabytes, printTable, ratio, speed } from './table.js'

const Reading = t.type({ timestamp: timeFromText(), value: numberFromText() })
type Reading = t.TypeOf<typeof Reading>

const ROWS = 1_000_000
const ROUNDS = 5
const FILES = 100

function writeReadings(path: string, rows: number, shift = 0): void {
  const lines = Array.from({ length: rows }, (_, row) => {
    const time = new Date(Date.UTC(2015, 8, 1) + row * 60_000 + shift).toISOString()
    return `${time},${(70 + 30 * Math.sin(row)).toFixed(2)}\n`
  })
  writeFileSync(path, `timestamp,value\n${lines.join('')}`)
}

function withPapaparse(path: string, use: (reading: Reading) => void): Promise<void> {
  return new Promise((resolve, reject) =>
    Papa.parse<Record<keyof Reading, string>>(createReadStream(path, 'utf8'), {
      header: true,
      skipEmptyLines: true,
      chunk({ data }) {
        for (const row of data)
          use({ timestamp: Date.parse(row.timestamp), value: Number(row.value) })
      },
      complete: () => resolve(),
      error: reject,
    }),
  )
}

async function reading(folder: string): Promise<void> {
  const path = join(folder, 'readings.csv')
  writeReadings(path, ROWS)
  const readers: Record<string, typeof withPapaparse> = {
    'papaparse, `Date.parse` and `Number`': withPapaparse,
    '`fromCsv`': (path, use) => fromCsv(path, Reading).forEach(use),
  }
  const seconds = Object.keys(readers).map((): number[] => [])
  let expected: number | undefined
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, read] of Object.values(readers).entries()) {
      let sum = 0
      const start = performance.now()
      await read(path, ({ timestamp, value }) => (sum += (timestamp % 7) + value))
      if (round > 0) seconds[index]!.push((performance.now() - start) / 1000)
      checkCount(sum, (expected ??= sum))
    }
  }
  const medians = seconds.map((all) => quantile(all, 0.5))
  printTable(
    'Reading a million rows of a time and a number',
    ['', 'Rows a second', 'Time, against papaparse'],
    Object.keys(readers).map((name, row) => [
      name,
      speed(ROWS / medians[row]!),
      ratio(medians[row]! / medians[0]!),
    ]),
  )
}

async function merging(folder: string, rows: number): Promise<string[]> {
  const paths = Array.from({ length: FILES }, (_, file) => join(folder, `${file}.csv`))
  for (const [file, path] of paths.entries()) writeReadings(path, rows, file)
  const merged = mergeByTime(
    paths.map((path) => resumableCsv(path, Reading)),
    ({ timestamp }) => timestamp,
  )
  const start = performance.now()
  await merged(undefined).forEach(() => {})
  const seconds = (performance.now() - start) / 1000
  const before = usedHeap()
  let [count, peak] = [0, 0]
  await merged(undefined).forEach(() => {
    if (count++ % (10 * rows + 1) === 0) peak = Math.max(peak, usedHeap() - before)
  })
  checkCount(count, FILES * rows)
  return [rows.toLocaleString('en'), speed(count / seconds), megabytes(peak)]
}

export async function files(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'bench-files-'))
  try {
    await reading(folder)
    printTable(
      '`mergeByTime` over 100 files',
      ['Rows in each', 'Rows a second', 'Most live heap, of ten samples'],
      [await merging(folder, 1000), await merging(folder, 10_000)],
    )
  } finally {
    rmSync(folder, { recursive: true })
  }
}
