import { defer, type Observable } from 'rxjs'
import { refuse, show } from '../engine/errors.js'
import type { Codec } from './codec.js'
import { csv, type CsvOptions } from './csv.js'
import { readLines, toEvent } from './line-format.js'

const SLICE = 2 ** 17

/**
 * Reads a `Blob` or `File` of CSV, such as one dropped on a page, and emits each row as the codec decodes it.
 *
 * It reads what `fromCsv` of `rxjs-cep/node` reads, with the same options. Completes at the end of the
 * file. Holds one slice of it at a time, and the page can paint between slices.
 */
export function fromCsvBlob<A>(
  blob: Blob,
  codec: Codec<A>,
  options: CsvOptions = {},
): Observable<A> {
  if (typeof blob?.arrayBuffer !== 'function') {
    refuse(`fromCsvBlob got ${show(blob)}. Pass a File, or new Blob([text]).`)
  }
  const format = csv('fromCsvBlob', (blob as Partial<File>).name ?? 'The file', codec, options)
  const bytes = defer(async function* () {
    for (let at = 0; at < blob.size; at += SLICE) {
      yield new Uint8Array(await blob.slice(at, at + SLICE).arrayBuffer())
    }
  })
  return readLines(bytes, format, toEvent)
}
