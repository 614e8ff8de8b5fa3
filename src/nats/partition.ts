import type { JsMsg } from '@nats-io/jetstream'
import { headers, millis } from '@nats-io/nats-core'
import { CepError } from '../engine/errors.js'
import { Claim, Superseded } from './claim.js'
import { type Deployment, largestBody } from './deployment.js'
import type { Lease } from './lease.js'
import { Outbox } from './outbox.js'
import { pause } from './pause.js'
import { type Job, Processor } from './processor.js'
import { Reader } from './reader.js'
import type { Lag, WorkerReport } from './reports.js'
import type { InTurn } from './turns.js'

const TICK_HEADER = 'Cep-Tick'
const RETRY_MS = 500

/** What the partitions of one worker have in common. */
export interface Shift {
  readonly deployment: Deployment
  readonly lease: Lease
  readonly job: Job
  readonly batch: number
  readonly saveEvery: number
  readonly inTurn: InTurn
  /** Aborts when the worker stops, after which nothing is tried twice. */
  readonly stopping: AbortSignal
  report(report: WorkerReport): void
}

/** One worker's time with one partition. Whatever the server does wrong, it starts again from the checkpoint. */
export class Partition {
  readonly #leaving = new AbortController()
  #work: { processor: Processor; reader: Reader } | undefined

  constructor(
    private readonly shift: Shift,
    readonly partition: number,
  ) {}

  get isLeaving(): boolean {
    return this.#leaving.signal.aborted
  }

  /** Asks `run` to save, hand the partition back and end. */
  leave(): void {
    this.#leaving.abort()
  }

  lag(): Lag[] {
    if (!this.#work) return []
    const { sequence, storedAt, keys } = this.#work.processor
    const { pending } = this.#work.reader
    const behindMs = pending > 0 && sequence > 0 ? Math.max(Date.now() - storedAt, 0) : 0
    return [{ partition: this.partition, sequence, pending, behindMs, keys }]
  }

  /** Ends when the partition is handed back or lost. It fails only for what no retry would mend. */
  async run(): Promise<void> {
    const { shift, partition } = this
    const { deployment, lease, stopping } = shift
    let had = false
    do {
      try {
        const { term } = lease
        const claim = await Claim.find(deployment, lease, partition)
        if (!claim) throw new Superseded()
        if (this.isLeaving) return await claim.assign(null)
        await claim.assign(lease.worker)
        had = true
        return await this.#serve(claim, term)
      } catch (error) {
        if (error instanceof CepError) throw error
        if (error instanceof Superseded) {
          if (had) shift.report({ kind: 'lost', partition })
          return
        }
        shift.report({ kind: 'retrying', partition, error })
        await pause(RETRY_MS, stopping)
      }
    } while (!stopping.aborted)
  }

  async #serve(claim: Claim, term: number): Promise<void> {
    const { shift, partition } = this
    const { deployment, lease, job, batch, saveEvery, inTurn, stopping } = shift
    const { signal } = this.#leaving
    // Without this a worker that slept through the duplicate window would publish repeats.
    const guard = async (): Promise<void> => {
      while (!lease.holds && !stopping.aborted) await pause(50, stopping)
      if (lease.holds && lease.term === term) return
      const checked = lease.term
      await claim.confirm()
      term = checked
    }
    const outbox = new Outbox(deployment.client, guard)
    const processor = new Processor(job, {
      partition,
      partitions: deployment.partitions,
      largestBody: largestBody(deployment),
      post: (letter) => outbox.post(letter),
    })
    const take = ({ info, data, headers }: JsMsg): void => {
      const isTick = data.length === 0 && headers?.has(TICK_HEADER)
      processor.handle(info.streamSequence, millis(info.timestampNanos), isTick ? undefined : data)
    }
    try {
      const stored = await claim.load()
      if (stored !== undefined) await inTurn(() => processor.restore(stored))
      let saved = processor.sequence
      await this.#checkStream(saved)
      const reader = new Reader(deployment, partition, saved)
      this.#work = { processor, reader }
      shift.report({ kind: 'acquired', partition, sequence: saved })

      // Partitions taken together would otherwise all pause to save together.
      let saveAt = Date.now() + saveEvery * (1 - Math.random() / 2)
      for (let isLast = false; !isLast;) {
        await guard()
        const count = await reader.pull(batch, signal, take)
        await outbox.drain()
        isLast = signal.aborted
        if (processor.sequence > saved && (isLast || Date.now() >= saveAt)) {
          const began = Date.now()
          const bytes = await claim.save(await inTurn(() => processor.save()))
          saved = processor.sequence
          saveAt = Date.now() + saveEvery
          shift.report({ kind: 'saved', partition, sequence: saved, bytes, ms: Date.now() - began })
        }
        if (!isLast && count < batch && processor.wakeAt() <= Date.now()) await this.#tick()
      }
      await claim.assign(null)
      shift.report({ kind: 'released', partition, sequence: saved })
    } finally {
      this.#work?.reader.close()
      this.#work = undefined
      outbox.discard()
      processor.close()
    }
  }

  /** Puts the passing of time into the stream, so that a replay meets it at the same place. */
  async #tick(): Promise<void> {
    const { client, names } = this.shift.deployment
    const marks = headers()
    marks.set(TICK_HEADER, '1')
    await client.publish(names.subject('partition', this.partition), undefined, { headers: marks })
  }

  async #checkStream(saved: number): Promise<void> {
    if (saved === 0) return
    const { manager, names } = this.shift.deployment
    const { state, cluster } = await manager.streams.info(names.events)
    const { first_seq, last_seq } = state
    if (last_seq < saved) {
      // During an election, the answer may come from a replica that is behind.
      if (cluster && !cluster.leader) throw new Error(`${names.events} has no leader.`)
      throw new CepError(
        'storage',
        `${names.events} ends at ${last_seq}, before the checkpoint at ${saved}. If the stream was made anew, delete the bucket ${names.partitions} too.`,
      )
    }
    const { partition } = this
    if (first_seq > saved + 1) {
      this.shift.report({ kind: 'gap', partition, from: saved + 1, to: first_seq - 1 })
    }
  }
}
