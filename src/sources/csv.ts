import { refuse, show, type Handler } from '../engine/errors.js'
import { toCount } from '../engine/options.js'
import { toCheck, type Codec } from './codec.js'
import { DELIMITERS, fieldsOf } from './csv-header.js'
import { CsvReader, type CsvSettings } from './csv-reader.js'
import { checkSourceOptions, MAX_LENGTH } from './invalid.js'
import type { InvalidLine, LineFormat } from './line-format.js'

/** The options of `fromCsv` and `fromCsvBlob`. */
export interface CsvOptions {
  /** Default: whichever of comma, semicolon, tab and bar the header uses. */
  readonly delimiter?: string
  /** The names of the columns, for input that has no header. `''` leaves a column out. */
  readonly columns?: readonly string[]
  /** The longest row, in characters. Default: 1,048,576. */
  readonly maxLength?: number
  /** How many lines a row with quoted line breaks may span. Default: 100. */
  readonly maxLines?: number
  /** Takes each row that can't be used. Without it, the first one ends the stream. */
  readonly onInvalid?: Handler<InvalidLine>
}

export function csv<A>(
  source: string,
  name: string,
  codec: Codec<A>,
  options: CsvOptions,
): LineFormat<A> {
  checkSourceOptions(options, source, 'delimiter columns maxLength maxLines')
  const { delimiter, columns, maxLength = MAX_LENGTH, maxLines = 100, onInvalid } = options
  if (
    delimiter !== undefined &&
    (typeof delimiter !== 'string' || !/^[^"\r\n]+$/.test(delimiter))
  ) {
    refuse(`${source}: delimiter is ${show(delimiter)}. Write the text between cells, such as ';'.`)
  }
  const check = toCheck(codec, source)
  const fields = fieldsOf(check)
  if (columns !== undefined) {
    if (!Array.isArray(columns) || columns.length === 0) {
      refuse(`${source}: columns is ${show(columns)}. Pass a list of names.`)
    }
    const missing = fields.required.find((field) => !columns.includes(field))
    if (missing) refuse(`${source}: the codec needs ${show(missing)}. Add it to columns.`)
  }
  const settings: CsvSettings<A> = {
    name,
    check,
    fields,
    columns,
    onInvalid,
    delimiters: delimiter ? [delimiter] : DELIMITERS,
    maxLength: toCount(maxLength, `${source}: maxLength`),
    maxLines: toCount(maxLines, `${source}: maxLines`),
  }
  return { name, maxLength, open: (emit, layout) => new CsvReader(settings, emit, layout) }
}
