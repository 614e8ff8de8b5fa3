import * as t from 'io-ts'
import { checkOptions, oneOf } from '../engine/options.js'

type Mark = '.' | ','

/** The options of `numberFromText`. */
export interface NumberOptions {
  /** The decimal mark; the other one then groups digits. Default: what the number or its file shows. */
  readonly decimal?: Mark | undefined
}

/** What a CSV source knows of its file. It is the first entry of the io-ts context. */
export interface NumberHints {
  delimiter?: string
  /** The codec sets it whenever a number leaves no doubt. */
  decimal?: Mark | undefined
}

const SPELLINGS: Record<Mark, RegExp> = {
  '.': /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  ',': /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
}

/**
 * An io-ts codec for a finite number, or text that spells one: `-12.5`, `1.2e3`, `12,5`, `1,234.5`.
 *
 * Empty text, `NaN` and `12 kg` are invalid. So is `1,234`, unless `decimal` or the CSV file that it
 * stands in says which number it is.
 */
export function numberFromText(options: NumberOptions = {}): t.Type<number, number> {
  checkOptions(options, 'numberFromText', 'decimal')
  const { decimal } = options
  if (decimal !== undefined) oneOf(decimal, 'numberFromText: decimal', ['.', ','])
  return finiteCodec('number', (input, context) => {
    if (typeof input !== 'string') return typeof input === 'number' ? input : NaN
    const text = toAscii(input)
    return decimal ? spelt(text, decimal) : infer(text, (context[0] ?? {}) as NumberHints)
  })
}

/** A codec whose `read` gives the number, or why there is none. */
export function finiteCodec(
  name: string,
  read: (input: unknown, context: t.Context) => number | string,
): t.Type<number, number> {
  const is = (value: unknown): value is number => Number.isFinite(value)
  const validate: t.Validate<unknown, number> = (input, context) => {
    const value = read(input, context)
    if (is(value)) return t.success(value)
    return t.failure(input, context, typeof value === 'string' ? value : `expected a ${name}`)
  }
  return new t.Type(name, is, validate, t.identity)
}

/** Full-width digits, no-break spaces and the typographic minus, as their plain forms. */
export function toAscii(text: string): string {
  // Not all of NFKC, which would read 10² as 102.
  const plain = (char: string): string => (char === '−' ? '-' : char.normalize('NFKC'))
  return text.replace(/[\uff01-\uff5e\u00a0\u2009\u202f−]/g, plain).trim()
}

function spelt(text: string, mark: Mark): number {
  if (!SPELLINGS[mark].test(text)) return NaN
  if (mark === ',') return +text.replace(/[. '’]/g, '').replace(',', '.')
  const value = +text
  return Number.isNaN(value) ? +text.replace(/[, '’]/g, '') : value
}

function infer(text: string, hints: NumberHints): number | string {
  const withPoint = spelt(text, '.')
  const withComma = spelt(text, ',')
  if (Object.is(withPoint, withComma)) return withPoint
  if (Number.isNaN(withPoint) || Number.isNaN(withComma)) {
    const mark = Number.isNaN(withComma) ? '.' : ','
    if (hints.delimiter) hints.decimal = mark
    return mark === '.' ? withPoint : withComma
  }
  // One mark before three digits. It is never taken for grouping unless the user says so.
  if (text.includes('.') && hints.decimal !== ',') return withPoint
  const commas = hints.decimal ? hints.decimal === ',' : hints.delimiter === ';'
  if (text.includes(',') && commas) return withComma
  return `it may be ${withPoint} or ${withComma}. Set decimal to '.' or ',' in numberFromText`
}
