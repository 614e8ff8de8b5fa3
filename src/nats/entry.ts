/** What the bucket of partitions holds for each partition, in layout 2, and how layout 1 is read as that. */
import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream'
import type { Deployment } from './deployment.js'

/** The generation of every worker and checkpoint of layout 1. */
export const LAYOUT_1 = 0

/**
 * A worker of layout 1 leaves a partition alone while its `owner` has a lease. Every entry of
 * layout 2 names this owner, and every worker of layout 2 renews its lease.
 */
export const UPGRADED = 'upgraded'

/** One compare-and-set decides all of these fields. */
export interface Entry {
  /** The worker that has the partition. */
  readonly holder: string | null
  /** No worker of an earlier generation may take it. */
  readonly generation: number
  /** The generation whose checkpoint it has, or null if no worker has run it. */
  readonly savedBy: number | null
  /** The messages of the state stream that make up that checkpoint, in order. */
  readonly chunks: readonly number[]
  /** How many of them each part has: first the base, and then each set of changes to it. */
  readonly parts: readonly number[]
  /** The checkpoint covers the event stream this far, which may be past the partition's last message. */
  readonly readTo: number
}

export interface Found<T> {
  readonly value: T | undefined
  readonly revision: number
}

/** Another worker wrote first. */
export class Superseded extends Error {}

const UNUSED: Entry = {
  holder: null,
  generation: 0,
  savedBy: null,
  chunks: [],
  parts: [],
  readTo: 0,
}

export async function readEntry(
  deployment: Deployment,
  partition: number,
): Promise<{ entry: Entry; revision: number }> {
  type Stored = Partial<Entry> & Pick<Entry, 'chunks'> & { readonly owner: string | null }
  const { value, revision } = await read<Stored>(deployment, `${partition}`)
  if (!value) return { entry: UNUSED, revision }
  const { owner, ...fields } = value
  const entry = { ...UNUSED, ...fields }
  if (owner === UPGRADED) return { entry, revision }
  // A worker of layout 1 wrote last, and has copied any fields that it doesn't know.
  if (entry.savedBy) return { entry: { ...entry, holder: owner }, revision }
  const parts = entry.chunks.length > 0 ? [entry.chunks.length] : []
  return { entry: { ...entry, holder: owner, savedBy: LAYOUT_1, parts }, revision }
}

export async function readEntries(deployment: Deployment): Promise<Entry[]> {
  const read = async (_: unknown, at: number): Promise<Entry> =>
    (await readEntry(deployment, at)).entry
  return Promise.all(Array.from({ length: deployment.partitions }, read))
}

export function writeEntry(
  deployment: Deployment,
  partition: number,
  entry: Entry,
  revision: number,
): Promise<number> {
  return replace(deployment, `${partition}`, { owner: UPGRADED, ...entry }, revision)
}

export async function read<T>({ records }: Deployment, key: string): Promise<Found<T>> {
  const found = await records.get(key)
  const value = found?.operation === 'PUT' ? found.json<T>() : undefined
  return { value, revision: found?.revision ?? 0 }
}

/** Writes a key that is still at `previousSeq`, and returns its new revision. */
export async function replace(
  { records }: Deployment,
  key: string,
  value: object,
  previousSeq: number,
): Promise<number> {
  try {
    return await records.put(key, JSON.stringify(value), { previousSeq })
  } catch (error) {
    const { StreamWrongLastSequence, StreamWrongLastSequenceUnknown } = JetStreamApiCodes
    // A cluster gives the second while the other write is still being replicated.
    const isLost =
      error instanceof JetStreamApiError &&
      (error.code === StreamWrongLastSequence || error.code === StreamWrongLastSequenceUnknown)
    throw isLost ? new Superseded() : error
  }
}
