import { Observable } from 'rxjs'
import { CepError } from '../engine/errors.js'
import type { CsvLayout } from './csv-header.js'
import { guarded } from './guarded.js'
import { LineSplitter, type Line, type Place } from './lines.js'
import type { Positioned } from './positioned.js'

/** A line that could not be used. The text of an over-long one is cut short. */
export interface InvalidLine {
  /** Counted from 1. */
  readonly line: number
  readonly text: string
}

/** The last row read from a file. Plain data, to be stored and handed back as it is. */
export interface FilePosition extends Place {
  /** The row's first line, by which a file that was replaced is noticed. */
  readonly text: string
  readonly layout?: CsvLayout | undefined
}

export type Emit<A> = (event: A, row: Line, layout?: CsvLayout) => void

/** A file format that is read line by line, with its options already checked. */
export interface LineFormat<A> {
  /** The file, for messages. */
  readonly name: string
  readonly maxLength: number
  open(emit: Emit<A>, layout: CsvLayout | undefined): { read(line: Line): void; end(): void }
}

/** Reads bytes in a format. `start` is the place and layout with which they begin. */
export function readLines<A, R>(
  bytes: Observable<Uint8Array>,
  format: LineFormat<A>,
  project: (event: A, row: Line, layout?: CsvLayout) => R,
  start?: FilePosition,
): Observable<R> {
  return new Observable<R>((subscriber) => {
    const changed = (): CepError =>
      new CepError(
        'storage',
        `${format.name} has changed: line ${start?.line} is not the row last read from it. Put the file back, or start without the saved position.`,
      )
    // Reading resumes at the last row, not after it, so that it can be compared.
    let expected = start?.text
    const reader = format.open((event, row, layout) => {
      if (row.line !== start?.line) subscriber.next(project(event, row, layout))
    }, start?.layout)
    const onLine = (line: Line): void => {
      if (expected !== undefined && line.text !== expected) throw changed()
      expected = undefined
      if (!subscriber.closed) reader.read(line)
    }
    const lines = new LineSplitter(format.maxLength, onLine, start)
    return bytes.subscribe({
      next: guarded(subscriber, (chunk) => lines.write(chunk)),
      error: (error: unknown) => subscriber.error(error),
      complete: guarded(subscriber, () => {
        lines.end()
        if (expected !== undefined) throw changed()
        if (!subscriber.closed) reader.end()
        subscriber.complete()
      }),
    })
  })
}

export function toEvent<A>(event: A): A {
  return event
}

export function toPositioned<A>(
  event: A,
  { offset, line, text }: Line,
  layout?: CsvLayout,
): Positioned<A, FilePosition> {
  return { event, position: { offset, line, text, layout } }
}
