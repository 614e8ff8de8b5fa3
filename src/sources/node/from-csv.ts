import type { Observable } from 'rxjs'
import type { Codec } from '../codec.js'
import { csv, type CsvOptions } from '../csv.js'
import { readLines, toEvent, type FilePosition } from '../line-format.js'
import type { Resumable } from '../positioned.js'
import { bytesOf, nameOf, resumable, type Input } from './bytes.js'

/**
 * Reads CSV from a path or a `Readable`, and emits each row as the codec decodes it.
 *
 *     fromCsv('oven.csv', t.type({ timestamp: timeFromText(), value: numberFromText() }))
 *
 * The header is the first line that names the codec's fields, whatever their case and spacing, and it
 * gives the delimiter. A row that can't be used goes to `onInvalid` with its line number, and costs no
 * other row. Completes at the end of the input. Holds one chunk; unsubscribing destroys the stream.
 */
export function fromCsv<A>(input: Input, codec: Codec<A>, options: CsvOptions = {}): Observable<A> {
  const format = csv('fromCsv', nameOf(input, 'fromCsv'), codec, options)
  return readLines(bytesOf(input), format, toEvent)
}

/**
 * `fromCsv` as a source that a checkpoint can continue. It seeks to the saved position, and fails with
 * code `'storage'` if the row last read is no longer there.
 */
export function resumableCsv<A>(
  path: string | URL,
  codec: Codec<A>,
  options: CsvOptions = {},
): Resumable<A, FilePosition> {
  const source = 'resumableCsv'
  return resumable(path, csv(source, nameOf(path, source), codec, options), source)
}
