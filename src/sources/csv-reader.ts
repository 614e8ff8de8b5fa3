import type { Context } from 'io-ts'
import { CepError, show, type Handler } from '../engine/errors.js'
import { explain, type Check, type Checked, type Problem } from './codec.js'
import { splitCells } from './csv-cells.js'
import { asFirstRow, asHeader, type CsvLayout, type Fields } from './csv-header.js'
import { rejectInput } from './invalid.js'
import type { Emit, InvalidLine } from './line-format.js'
import type { Line } from './lines.js'
import { overLimit } from './message.js'
import type { NumberHints } from './number-from-text.js'

export interface CsvSettings<A> {
  readonly name: string
  readonly check: Check<A>
  readonly fields: Fields
  readonly delimiters: readonly string[]
  readonly columns: readonly string[] | undefined
  readonly maxLength: number
  readonly maxLines: number
  readonly onInvalid: Handler<InvalidLine> | undefined
}

const MOST_TITLE_LINES = 100

/**
 * Turns lines into events. A quoted cell may span lines, but only if that gives the right number of
 * cells and a value that the codec takes. Otherwise the first line alone is at fault, and the others are
 * read again as rows of their own.
 */
export class CsvReader<A> {
  /** The lines of a row whose quote is still open. */
  #open: Line[] = []
  #firstTitle: string | undefined
  #titles = 0
  readonly #hints: NumberHints = {}
  readonly #root: Context

  constructor(
    private readonly settings: CsvSettings<A>,
    private readonly emit: Emit<A>,
    private layout: CsvLayout | undefined,
  ) {
    const type = { name: 'row' } as Context[number]['type']
    this.#root = [Object.assign(this.#hints, { key: '', type })]
  }

  read(line: Line): void {
    if (this.#open.length > 0) return this.#continue(line)
    if (line.cut) return this.#reject(line, overLimit(this.settings.maxLength))
    if (!this.layout && !this.#findLayout(line)) return
    const cells = splitCells(line.text, this.layout!.delimiter)
    if (cells === 'unclosed') return this.#continue(line)
    if (cells === 'malformed') {
      return this.#reject(line, 'text follows a closing quote. Write a quote inside quotes as "".')
    }
    if (cells.every((cell) => !cell)) return
    const fault = this.#take(cells, line)
    if (fault) this.#reject(line, fault)
  }

  end(): void {
    while (this.#open.length > 0) this.#giveUp()
    if (!this.layout && !this.settings.columns) throw this.#noHeader()
  }

  /** Returns whether the line is also a row. */
  #findLayout(line: Line): boolean {
    const { name, columns, delimiters, fields } = this.settings
    if (!/[^\s,;|"]/.test(line.text)) return false
    if (columns) {
      this.layout = asFirstRow(line.text, delimiters, columns)
      if (!this.layout)
        this.#reject(line, `it does not have the ${columns.length} cells of columns.`)
      return !!this.layout
    }
    // Excel's note on the delimiter would pass for the header of a codec without fields.
    if (/^sep=.$/i.test(line.text)) return false
    this.layout = asHeader(line.text, delimiters, fields, `${name}, line ${line.line}`)
    this.#firstTitle ??= line.text
    if (!this.layout && ++this.#titles > MOST_TITLE_LINES) throw this.#noHeader()
    return false
  }

  #continue(line: Line): void {
    const { maxLength, maxLines } = this.settings
    const open = this.#open
    open.push(line)
    if (line.cut || open.reduce((sum, { text }) => sum + text.length, 0) > maxLength) {
      return this.#giveUp()
    }
    const { delimiter } = this.layout!
    // Each line is tried alone, as the rest of a quoted cell, so that the row is parsed only once.
    const closes =
      open.length > 1 &&
      line.text.includes('"') &&
      splitCells(`"${line.text}`, delimiter) !== 'unclosed'
    if (!closes) {
      if (open.length >= maxLines) this.#giveUp(` A row may span ${maxLines} lines (maxLines).`)
      return
    }
    const cells = splitCells(open.map(({ text }) => text).join('\n'), delimiter)
    if (typeof cells === 'string') return this.#giveUp()
    const fault = this.#take(cells, open[0]!)
    if (fault) this.#giveUp(` Read on to line ${line.line}, ${fault}`)
    else this.#open = []
  }

  #giveUp(detail = ''): void {
    const [first, ...rest] = this.#open
    this.#open = []
    this.#reject(first!, `a quote is not closed on this line.${detail}`)
    for (const line of rest) this.read(line)
  }

  /** Emits or rejects the row. If the cells may not be a row at all, returns why instead. */
  #take(cells: string[], line: Line): string | undefined {
    const layout = this.layout!
    const { names, delimiter } = layout
    // Cells at the end may be left out, or be there in excess, only if they are untitled and empty.
    for (let i = Math.min(cells.length, names.length); i < cells.length || i < names.length; i++) {
      if (cells[i] || names[i]) {
        const advice = cells[i] ? ` Put quotes around a cell that holds ${show(delimiter)}.` : ''
        return `expected ${names.length} cells but found ${cells.length}.${advice}`
      }
    }
    this.#hints.delimiter = delimiter
    this.#hints.decimal = layout.decimal
    const result = this.#decode(cells, names)
    if (result.problems) {
      const why = explain(result.problems)
      const spans = ({ value }: Problem): boolean =>
        typeof value === 'string' && value.includes('\n')
      if (result.problems.some(spans)) return why
      this.#reject(line, why)
      return undefined
    }
    const { decimal } = this.#hints
    if (decimal !== layout.decimal) this.layout = { ...layout, decimal }
    // The position holds the layout from before the row, as resuming reads the row again.
    this.emit(result.value, line, layout)
    return undefined
  }

  /** An empty cell is a missing field, unless the codec wants text there. It is never 0. */
  #decode(cells: string[], names: readonly string[]): Checked<A> {
    const row: Record<string, string> = {}
    for (let i = 0; i < names.length; i++) if (names[i] && cells[i]) row[names[i]!] = cells[i]!
    const result = this.settings.check(row, this.#root)
    const empty = result.problems
      ?.map(({ path }) => String(path[0]))
      .filter((name) => cells[names.indexOf(name)] === '')
    if (!empty?.length) return result
    for (const name of empty) row[name] = ''
    const again = this.settings.check(row, this.#root)
    if (again.problems) return again
    return empty.some((name) => Object(again.value)[name] === 0) ? result : again
  }

  #reject({ line, text }: Line, why: string): void {
    const { name, onInvalid } = this.settings
    rejectInput(onInvalid, `${name}, line ${line}: ${why}`, { line, text })
  }

  #noHeader(): CepError {
    const { name, fields } = this.settings
    const wanted = (fields.required.length ? fields.required : fields.known).map(show).join(', ')
    return new CepError(
      'invalid',
      this.#firstTitle === undefined
        ? `${name} is empty: it has no header.`
        : `${name} has no header with the columns ${wanted}. It begins ${show(this.#firstTitle)}. Name the columns so, or pass columns if there is no header, or delimiter if it is an unusual one. The text must be UTF-8.`,
    )
  }
}
