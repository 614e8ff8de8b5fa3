import { JetStreamApiCodes, JetStreamApiError } from '@nats-io/jetstream'
import { CepError } from '../engine/errors.js'
import { type Deployment, largestBody } from './deployment.js'
import type { Lease } from './lease.js'

const CHUNK = 256 * 1024

/** A partition's entry in the key-value store. One compare-and-set decides both fields. */
interface Entry {
  readonly owner: string | null
  /** The messages of the state stream that make up its checkpoint, in order. */
  readonly chunks: readonly number[]
}

/** Another worker has the partition now. */
export class Superseded extends Error {}

/** The right to write one partition's checkpoint, which lasts until anyone else claims it. */
export class Claim {
  private constructor(
    private readonly deployment: Deployment,
    private readonly partition: number,
    private entry: Entry,
    private revision: number,
  ) {}

  /** The partition as it stands, not yet taken; undefined if a worker with a lease has it. */
  static async find(
    deployment: Deployment,
    lease: Lease,
    partition: number,
  ): Promise<Claim | undefined> {
    const found = await deployment.records.get(`${partition}`)
    const entry = found?.operation === 'PUT' ? found.json<Entry>() : { owner: null, chunks: [] }
    const { owner } = entry
    if (owner !== null && owner !== lease.worker && (await lease.isHeldBy(owner))) return undefined
    return new Claim(deployment, partition, entry, found?.revision ?? 0)
  }

  /** Takes the partition or, with `null`, leaves it to anyone. */
  assign(owner: string | null): Promise<void> {
    return this.#write({ ...this.entry, owner })
  }

  async confirm(): Promise<void> {
    const found = await this.deployment.records.get(`${this.partition}`)
    if (found?.revision !== this.revision) throw new Superseded()
  }

  async load(): Promise<string | undefined> {
    const { manager, names } = this.deployment
    if (this.entry.chunks.length === 0) return undefined
    const decoder = new TextDecoder()
    let text = ''
    for (const seq of this.entry.chunks) {
      const chunk = await manager.streams.getMessage(names.state, { seq })
      if (!chunk) {
        // A later owner removes the checkpoints that it has replaced.
        await this.confirm()
        const message = `Message ${seq} of ${names.state}, part of the checkpoint of partition ${this.partition}, is gone. Restore the stream, or delete the key ${this.partition} of ${names.partitions} to start the partition afresh.`
        throw new CepError('storage', message)
      }
      text += decoder.decode(chunk.data, { stream: true })
    }
    return text
  }

  /** Stores the text beside the last checkpoint, and then makes it the current one. Returns its size. */
  async save(text: string): Promise<number> {
    const { client, manager, names } = this.deployment
    const subject = names.subject('state', this.partition)
    const bytes = new TextEncoder().encode(text)
    const size = Math.min(CHUNK, largestBody(this.deployment))
    const chunks: number[] = []
    for (let at = 0; at < bytes.length; at += size) {
      chunks.push((await client.publish(subject, bytes.subarray(at, at + size))).seq)
    }
    await this.#write({ ...this.entry, chunks })
    // Later checkpoints have higher numbers, so this is safe however late it runs.
    // The server would take a limit of 1 for none, and purge this checkpoint too.
    const seq = chunks[0]!
    if (seq > 1) await manager.streams.purge(names.state, { filter: subject, seq })
    return bytes.length
  }

  async #write(entry: Entry): Promise<void> {
    const { records } = this.deployment
    const previousSeq = this.revision
    try {
      this.revision = await records.put(`${this.partition}`, JSON.stringify(entry), { previousSeq })
      this.entry = entry
    } catch (error) {
      const lost =
        error instanceof JetStreamApiError &&
        error.code === JetStreamApiCodes.StreamWrongLastSequence
      throw lost ? new Superseded() : error
    }
  }
}
