import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { refuse, show } from '../../engine/errors.js'
import { oneOf } from '../../engine/options.js'
import { type EventStore, type EventStoreOptions, toArchive, toStore } from '../store.js'
import { LogFile } from './log-file.js'

/** The options of `fileEventStore`. */
export interface FileEventStoreOptions<E, Key = unknown> extends EventStoreOptions<E, Key> {
  /** Waits for the disk after each event, so that it survives a power cut too. Default: false. */
  readonly flush?: boolean
}

/** An event store that is kept in a file. */
export interface FileEventStore<E, Key = unknown> extends EventStore<E, Key> {
  /** Rewrites the file without the expired events. It also happens unasked, once most have expired. */
  readonly compact: () => void
  /** Flushes and releases the file. Queries go on working. */
  readonly close: () => void
}

/**
 * An `eventStore` that is also written to a JSON Lines file, and read back from it when opened.
 *
 *     const past = fileEventStore('data/bank.jsonl', { timeOf: (e: BankEvent) => e.at })
 *
 * Once `append` returns, the event survives the process being killed. A last line that a crash cut
 * short is moved to `PATH.torn`; any other damage is a `'storage'` error that names the line and
 * leaves the file untouched. One process may write at a time. Holds all retained events in memory.
 */
export function fileEventStore<E, Key = unknown>(
  path: string | URL,
  options: FileEventStoreOptions<E, Key>,
): FileEventStore<E, Key> {
  if (!(path instanceof URL) && (typeof path !== 'string' || path === '')) {
    refuse(`fileEventStore: the path is ${show(path)}. Pass the path of a file.`)
  }
  const archive = toArchive(options, 'fileEventStore', ' flush')
  const file = new LogFile(
    resolve(path instanceof URL ? fileURLToPath(path) : path),
    oneOf(options.flush ?? false, 'fileEventStore: flush', [true, false]),
  )
  file.open(({ event, arrivedAt }) => archive.add(archive.toEntry(event, arrivedAt)))
  const compact = (): void => file.rewrite(archive.entries())
  const store = toStore<E, Key>(archive, {
    write: (entry) => file.append(entry),
    swept: (left) => file.records > 2 * left && compact(),
  })
  return { ...store, compact, close: () => file.close() }
}
