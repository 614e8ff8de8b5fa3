import { CepError, show } from '../engine/errors.js'
import type { Check } from './codec.js'
import { splitCells } from './csv-cells.js'

/** What has been learnt about a file so far. Positions share it, so it is replaced, never changed. */
export interface CsvLayout {
  readonly delimiter: string
  /** Each column's field in the codec, or else its title; `''` if it has none. */
  readonly names: readonly string[]
  /** The decimal mark of the last number that left no doubt. */
  readonly decimal?: '.' | ',' | undefined
}

export interface Fields {
  readonly known: readonly string[]
  readonly required: readonly string[]
}

export const DELIMITERS: readonly string[] = [',', ';', '\t', '|']

/** Finds a codec's fields by watching it read an empty row, which works for every kind of codec. */
export function fieldsOf(check: Check<unknown>): Fields {
  const known = new Set<string>()
  const watch =
    <R>(trap: (target: object, key: string | symbol) => R) =>
    (target: object, key: string | symbol): R => {
      if (typeof key === 'string') known.add(key)
      return trap(target, key)
    }
  const { problems = [] } = check(
    new Proxy({}, { get: watch(Reflect.get), has: watch(Reflect.has) }),
  )
  const missing = problems.filter(({ path, alternative }) => path.length > 0 && !alternative)
  const required = [...new Set(missing.map(({ path }) => String(path[0])))]
  return { known: [...new Set([...known, ...required])], required }
}

/** The layout that a line gives if it is the header: the first line to name the codec's fields. */
export function asHeader(
  text: string,
  delimiters: readonly string[],
  { known, required }: Fields,
  where: string,
): CsvLayout | undefined {
  const fieldFor = (title: string, titles: Set<string>): string =>
    known.includes(title)
      ? title
      : (known.find((field) => plain(field) === plain(title) && !titles.has(field)) ?? title)
  const layout = widest(
    candidates(text, delimiters)
      .map(({ delimiter, names }) => {
        const titles = new Set(names)
        return { delimiter, names: names.map((title) => fieldFor(title, titles)) }
      })
      .filter(({ names }) => required.every((field) => names.includes(field)))
      .filter(({ names }) => !known.length || known.some((field) => names.includes(field))),
  )
  const seen = new Set<string>()
  for (const name of layout?.names ?? []) {
    if (name && seen.has(name) && (!known.length || known.includes(name))) {
      throw new CepError('invalid', `${where}: two columns are called ${show(name)}. Rename one.`)
    }
    seen.add(name)
  }
  return layout
}

/** The layout of a file without a header, if this row shows its delimiter. */
export function asFirstRow(
  text: string,
  delimiters: readonly string[],
  names: readonly string[],
): CsvLayout | undefined {
  // The comma comes last, as it may be a decimal mark.
  const fitting = candidates(text, delimiters).findLast((row) => row.names.length === names.length)
  return fitting && { delimiter: names.length > 1 ? fitting.delimiter : delimiters[0]!, names }
}

function candidates(
  text: string,
  delimiters: readonly string[],
): { delimiter: string; names: string[] }[] {
  return delimiters.flatMap((delimiter) => {
    const names = splitCells(text, delimiter)
    return typeof names === 'string' ? [] : [{ delimiter, names }]
  })
}

function widest(layouts: CsvLayout[]): CsvLayout | undefined {
  return layouts.sort((a, b) => b.names.length - a.names.length)[0]
}

/** So that `Sensor ID`, `sensor_id` and `sensorId` are one name. */
function plain(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '')
}
