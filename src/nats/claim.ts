import { CepError } from '../engine/errors.js'
import { type Deployment, largestBody } from './deployment.js'
import { type Entry, readEntry, Superseded, writeEntry } from './entry.js'
import type { Lease } from './lease.js'
import type { Part } from './parts.js'

const CHUNK = 256 * 1024

/** The right to write one partition's checkpoint, which lasts until anyone else claims it. */
export class Claim {
  private constructor(
    private readonly deployment: Deployment,
    private readonly partition: number,
    public entry: Entry,
    private revision: number,
  ) {}

  /** The partition as it stands, not yet taken. */
  static async find(deployment: Deployment, partition: number): Promise<Claim> {
    const { entry, revision } = await readEntry(deployment, partition)
    return new Claim(deployment, partition, entry, revision)
  }

  /** Whether the worker with this lease may take it: `'held'` by another, or `'upgraded'` past its rule. */
  async standingFor(lease: Lease): Promise<'free' | 'held' | 'upgraded'> {
    const { holder, generation } = this.entry
    if (holder !== null && holder !== lease.worker && (await lease.isHeldBy(holder))) return 'held'
    return generation > lease.generation ? 'upgraded' : 'free'
  }

  async update(fields: Partial<Entry>): Promise<void> {
    const entry = { ...this.entry, ...fields }
    this.revision = await writeEntry(this.deployment, this.partition, entry, this.revision)
    this.entry = entry
  }

  async confirm(): Promise<void> {
    const { revision } = await readEntry(this.deployment, this.partition)
    if (revision !== this.revision) throw new Superseded()
  }

  /** The text of each part of the checkpoint. */
  async load(): Promise<string[]> {
    const chunks = [...this.entry.chunks]
    const texts: string[] = []
    for (const count of this.entry.parts) {
      const decoder = new TextDecoder()
      let text = ''
      for (const seq of chunks.splice(0, count)) {
        text += decoder.decode(await this.#chunk(seq), { stream: true })
      }
      texts.push(text)
    }
    return texts
  }

  /** Stores a part beside the checkpoint, and then makes it current, with `fields`. Returns its size. */
  async save({ text, isBase }: Part, fields: Partial<Entry>): Promise<number> {
    const { client, manager, names } = this.deployment
    const subject = names.subject('state', this.partition)
    const bytes = new TextEncoder().encode(text)
    const size = Math.min(CHUNK, largestBody(this.deployment))
    const added: number[] = []
    for (let at = 0; at < bytes.length; at += size) {
      added.push((await client.publish(subject, bytes.subarray(at, at + size))).seq)
    }
    const { chunks, parts } = isBase ? { chunks: [], parts: [] } : this.entry
    await this.update({ ...fields, chunks: [...chunks, ...added], parts: [...parts, added.length] })
    // Later checkpoints have higher numbers, so this is safe however late it runs.
    // The server would take a limit of 1 for none, and purge this checkpoint too.
    const seq = added[0]!
    if (isBase && seq > 1) await manager.streams.purge(names.state, { filter: subject, seq })
    return bytes.length
  }

  async #chunk(seq: number): Promise<Uint8Array> {
    const { manager, names } = this.deployment
    const chunk = await manager.streams.getMessage(names.state, { seq })
    if (chunk) return chunk.data
    // A later owner removes the checkpoints that it has replaced.
    await this.confirm()
    const message = `Message ${seq} of ${names.state}, part of the checkpoint of partition ${this.partition}, is gone. Restore the stream, or delete the key ${this.partition} of ${names.partitions} to start the partition afresh.`
    throw new CepError('storage', message)
  }
}

/** Runs a task on a partition that another worker may be saving meanwhile. */
export async function inspect<T>(
  deployment: Deployment,
  partition: number,
  task: (claim: Claim) => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await task(await Claim.find(deployment, partition))
    } catch (error) {
      if (!(error instanceof Superseded)) throw error
    }
  }
}
