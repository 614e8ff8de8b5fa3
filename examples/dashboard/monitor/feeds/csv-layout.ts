import Papa from 'papaparse'
import { timeFromText } from 'rxjs-cep'

const SAMPLE_BYTES = 65_536

/** How to read a file. Columns are positions from 0. */
export interface Layout {
  readonly delimiter: string
  readonly time: number
  /** For a file that has the date in one column and the time of day in another. */
  readonly timeOfDay: number | undefined
  readonly sensor: number | undefined
  readonly value: number
  readonly format: string | undefined
  readonly zone: string
  readonly decimal: '.' | ',' | undefined
}

export interface Column {
  readonly title: string
  readonly cells: readonly string[]
}

/** What the start of a file shows: its columns, and a guess at how to read them. */
export interface Outline {
  readonly columns: readonly Column[]
  readonly guess: Layout
  /** Whether the titles leave nothing to guess. */
  readonly isPlain: boolean
}

const fits = (codec: { decode(cell: unknown): object }) => (cell: string) =>
  'right' in codec.decode(cell)
const isNumber = (cell: string): boolean => /\d/.test(cell) && /^[-+−\d.,'e ]+$/i.test(cell)
const isPlainTime = fits(timeFromText())
const isDate = (cell: string): boolean => /\d[-/.]\w+[-/.]\d/.test(cell) || isPlainTime(cell)
const isTimeOfDay = (cell: string): boolean => /^\d\d?:\d\d(:[\d.,]+)?( ?[ap]m)?$/i.test(cell)
const mostly = (test: (cell: string) => boolean) => (column: Column) =>
  column.cells.slice(0, 50).filter(test).length > Math.min(column.cells.length, 50) / 2
const titled = (pattern: RegExp) => (column: Column) => pattern.test(column.title)
const isId = titled(/(^|[ _-])id$/i)
const isMeasure = (column: Column): boolean => !isId(column) && mostly(isNumber)(column)

export async function outlineOf(file: File): Promise<Outline> {
  const text = await file.slice(0, SAMPLE_BYTES).text()
  if (text.trim() === '') throw new Error(`${file.name} is empty.`)
  if (text.includes('\0'))
    throw new Error(`${file.name} is not plain text. Save it as CSV in UTF-8.`)

  const { delimiter, rows } = tableIn(text)
  const [first] = rows
  if (!first) throw new Error(`${file.name} needs two columns or more: a time and a value.`)
  const hasTitles = !first.some(isDate) && !first.every(isNumber)
  const body = hasTitles ? rows.slice(1) : rows
  const columns = first.map((title, place) => ({
    title: (hasTitles && title) || `Column ${place + 1}`,
    cells: body.map((row) => row[place]!).filter((cell) => cell !== ''),
  }))
  const isPlain = columns.every(titled(/^(timestamp|sensor|value)$/i))
  return { columns, guess: { delimiter, ...guessFrom(columns) }, isPlain }
}

/** The rows of the commonest width, by the delimiter that gives most of them. That leaves out a heading. */
function tableIn(text: string): { delimiter: string; rows: string[][] } {
  // The comma comes last, as it may be a decimal mark.
  const tables = ['\t', ';', '|', ','].flatMap((delimiter) => {
    const { data } = Papa.parse<string[]>(text, { delimiter, transform: (cell) => cell.trim() })
    const widths = new Set(data.map(({ length }) => length).filter((width) => width > 1))
    return [...widths].map((width) => ({
      delimiter,
      rows: data.filter(({ length }) => length === width),
    }))
  })
  return tables.sort((a, b) => b.rows.length - a.rows.length)[0] ?? { delimiter: ',', rows: [] }
}

function guessFrom(columns: readonly Column[]): Omit<Layout, 'delimiter'> {
  const free = new Set(columns)
  /** Takes the first free column that fits the earliest test. */
  const take = (...tests: ((column: Column) => boolean)[]): number | undefined => {
    const [column] = tests.flatMap((test) => [...free].filter(test))
    return column && free.delete(column) ? columns.indexOf(column) : undefined
  }
  const time = take(titled(/^timestamp$/i), mostly(isDate), titled(/time|date/i), () => true)!
  const timeOfDay = mostly((cell) => cell.includes(':'))(columns[time]!)
    ? undefined
    : take(mostly(isTimeOfDay))
  const named = take(titled(/^value$/i))
  const sensor =
    take(titled(/^(sensor|device|probe|station|host|machine)[ _-]?(id|name)?$/i)) ??
    take((column) => isId(column) && new Set(column.cells).size < column.cells.length) ??
    take(mostly((cell) => !isNumber(cell) && !isDate(cell)))
  const value = named ?? take(titled(/value|temp|reading/i), isMeasure, () => true)
  return {
    time,
    timeOfDay,
    sensor: value === undefined ? undefined : sensor,
    value: value ?? sensor ?? timeOfDay!,
    format: formatOf(columns[time]!),
    zone: 'UTC',
    decimal: undefined,
  }
}

/** The order of day and month, if the dates need one and only one reads them all. */
function formatOf({ cells }: Column): string | undefined {
  const doubtful = cells.filter(isDate).filter((cell) => !isPlainTime(cell))
  const orders = ['day-first', 'month-first'].filter((format) =>
    doubtful.every(fits(timeFromText({ format }))),
  )
  return orders.length === 1 ? orders[0] : undefined
}
