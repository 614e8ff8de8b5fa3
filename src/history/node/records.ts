/**
 * The stored format, which every later release must open. It is JSON Lines: a header, then one
 * record for each event in order of arrival. A record has the event as `event` if JSON keeps it
 * exactly, and otherwise as `devalue`, in that package's format.
 */
import { stringify, unflatten } from 'devalue'
import { isDeepStrictEqual } from 'node:util'
import { CepError, show } from '../../engine/errors.js'

export const FORMAT = 'rxjs-cep history'
export const VERSION = 1
export const HEADER = `{"format":"${FORMAT}","version":${VERSION}}\n`

export interface StoredRecord {
  readonly arrivedAt: number
  readonly event: unknown
}

export function toLine({ arrivedAt, event }: StoredRecord): string {
  const json = toExactJson(event)
  if (json !== undefined) return `{"arrivedAt":${arrivedAt},"event":${json}}\n`
  try {
    return `{"arrivedAt":${arrivedAt},"devalue":${stringify(event)}}\n`
  } catch (cause) {
    const message = `An event can't be stored in a file (${String(cause)}). Map it to plain data: objects, arrays, Dates, Maps and Sets. Event: ${show(event)}`
    throw new CepError('storage', message, event, { cause })
  }
}

/** Throws if the parsed line is no record. */
export function toRecord(parsed: unknown): StoredRecord {
  const record = parsed as { arrivedAt: number; event?: unknown; devalue?: number | unknown[] }
  if (!Number.isFinite(record?.arrivedAt)) throw new TypeError('It has no arrivedAt')
  const event = 'event' in record ? record.event : (unflatten(record.devalue!) as unknown)
  return { arrivedAt: record.arrivedAt, event }
}

function toExactJson(event: unknown): string | undefined {
  try {
    const json = JSON.stringify(event)
    return isDeepStrictEqual(JSON.parse(json), event) ? json : undefined
  } catch {
    return undefined
  }
}
