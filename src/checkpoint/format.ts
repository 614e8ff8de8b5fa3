/**
 * A checkpoint is a head and rows, each one line. As one text, they follow a line with the format
 * and a checksum of the rest. Raise FORMAT when a saved form changes, and convert the old one.
 */
import { CepError } from '../engine/errors.js'
import { hash } from './hash.js'

export const FORMAT = 2

/** A checkpoint, as any store gives it back. */
export interface Stored {
  readonly format: number
  readonly head: string
  /** Each begins with a word that says whose it is. For a key, that is the serial of its table. */
  readonly rows: Iterable<string>
}

export function toText(head: string, rows: readonly string[]): string {
  const rest = [head].concat(rows).join('\n')
  return `rxjs-cep checkpoint ${FORMAT} ${hash(rest)}\n${rest}`
}

/** `place` names the store, for messages. */
export function fromText(text: string, place: string): Stored {
  const [first, format, checksum] = /^rxjs-cep checkpoint (\d+) (\w+)\n/.exec(text) ?? []
  if (!first) throw unusable(place, 'is damaged, or is not a checkpoint', 'Put back a copy')
  checkFormat(Number(format), place)
  const rest = text.slice(first.length)
  if (hash(rest) !== checksum) {
    throw unusable(place, 'is damaged: its checksum is wrong', 'Put back a copy')
  }
  const rows = rest.split('\n')
  return { format: Number(format), head: rows.shift()!, rows }
}

export function checkFormat(format: number, place: string): void {
  if (format >= 1 && format <= FORMAT) return
  const problem = `has format ${format}, so it is from a later version of rxjs-cep, or damaged`
  throw unusable(place, problem, 'Run the version that wrote it')
}

export function unusable(place: string, problem: string, remedy: string): CepError {
  return new CepError(
    'storage',
    `The checkpoint in ${place} ${problem}. It was left as it is. ${remedy}, or remove it to start afresh.`,
  )
}

export function ofAnotherRule(place: string, difference: string): CepError {
  const remedy = "Run the rule that wrote it, pass onChange: 'reset' to drop what no longer fits"
  return unusable(place, `belongs to another rule: ${difference}`, remedy)
}
