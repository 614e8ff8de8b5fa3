import { createReadStream } from 'node:fs'
import { finished, type Readable } from 'node:stream'
import { Observable } from 'rxjs'
import { CepError, refuse, show } from '../../engine/errors.js'
import { guarded } from '../guarded.js'
import { readLines, toPositioned, type FilePosition, type LineFormat } from '../line-format.js'
import type { Resumable } from '../positioned.js'

export type Input = string | URL | Readable

function isPath(input: Input): input is string | URL {
  return typeof input === 'string' || input instanceof URL
}

/** What messages call the input. */
export function nameOf(input: Input, source: string): string {
  if (isPath(input)) return input.toString()
  if (typeof input?.pipe !== 'function') {
    refuse(`${source} got ${show(input)}. Pass a path or a Node Readable.`)
  }
  const { path } = input as { path?: unknown }
  return typeof path === 'string' ? path : 'The input'
}

/** Subscribers run inside the stream's `data` event, so it never reads more than its buffer ahead. */
export function bytesOf(input: Input, start = 0): Observable<Uint8Array> {
  return new Observable<Uint8Array>((subscriber) => {
    // A pipe or device can't be read from a position, not even from 0.
    const stream = isPath(input) ? createReadStream(input, start ? { start } : {}) : input
    if (stream.readableEnded || (stream.destroyed && !stream.errored)) {
      throw new CepError(
        'config',
        'The stream is closed, and can be read only once. Pass a path, or share() the source.',
      )
    }
    const onData = guarded(subscriber, (chunk: string | Uint8Array) =>
      subscriber.next(typeof chunk === 'string' ? Buffer.from(chunk) : chunk),
    )
    // Its listeners stay, to take an error that follows the unsubscription.
    finished(stream, { writable: false }, (error) =>
      error ? subscriber.error(error) : subscriber.complete(),
    )
    stream.on('data', onData).resume()
    return () => void stream.off('data', onData).destroy()
  })
}

export function resumable<A>(
  path: string | URL,
  format: LineFormat<A>,
  source: string,
): Resumable<A, FilePosition> {
  if (!isPath(path)) refuse(`${source} needs a path, as a stream can't be read again.`)
  return (position) => {
    if (position !== undefined && !Number.isSafeInteger(position?.offset)) {
      refuse(`${source}: the position is ${show(position)}. Pass one that it emitted.`)
    }
    return readLines(bytesOf(path, position?.offset), format, toPositioned, position)
  }
}
