import { AckPolicy, DeliverPolicy } from '@nats-io/jetstream'
import { nanos } from '@nats-io/nats-core'
import { CepError } from '../engine/errors.js'
import { Coverage, type Span } from './coverage.js'
import type { Deployment } from './deployment.js'
import type { Intake } from './intake.js'
import { type Delivery, pull } from './pull.js'

export interface ReaderHost {
  readonly deployment: Deployment
  readonly intake: Intake
  readonly partition: number
  /** Returns false to end the pull. */
  take(delivery: Delivery): boolean
  onGap(span: Span): void
}

/**
 * Reads one partition in order, a bounded batch at a time. The checkpoint holds the position, so
 * the consumer needs no acknowledgements, and at any doubt it is replaced.
 */
export class Reader {
  /** Messages that the server has yet to deliver. */
  pending = 0
  readonly coverage: Coverage
  #consumer: string | undefined
  #delivered = 0

  constructor(
    private readonly host: ReaderHost,
    private position: number,
    readTo: number,
  ) {
    this.coverage = new Coverage(Math.max(position, readTo))
    host.intake.readers++
  }

  /** Checks that the stream still goes on from the position. */
  async start(): Promise<void> {
    const { names } = this.host.deployment
    const last = await this.#check(false)
    if (last >= this.position) return
    const message = `${names.events} ends at ${last}, before the checkpoint at ${this.position}. If the stream was made anew, delete the bucket ${names.partitions} too.`
    throw new CepError('storage', message)
  }

  /** Hands over the messages of one pull as they come. Returns whether it was full, so that more may wait. */
  async pull(signal: AbortSignal): Promise<boolean> {
    const { deployment, intake } = this.host
    const consumer = (this.#consumer ??= await this.#open())
    const before = this.#delivered
    // The server may go on sending for a pull that was cut short.
    let isCut = false
    const take = (delivery: Delivery): boolean => !(isCut = !this.#take(delivery))
    const ask = (batch: number, bytes: number): Promise<boolean> =>
      pull(deployment, { consumer, batch, bytes, signal, take })
    let isFull = await ask(intake.batch, intake.bytes)
    if (isFull && this.#delivered === before) isFull = await intake.inTurn(() => ask(1, 0))
    let isDrained = false
    if (!isFull && !signal.aborted) {
      // A message lost at the end of a pull has no successor to give it away.
      const info = await deployment.manager.consumers.info(deployment.names.events, consumer)
      this.pending = info.num_pending
      if (isCut || info.delivered.consumer_seq !== this.#delivered) this.#discard()
      else isDrained = info.num_pending === 0
    }
    await this.#check(isDrained)
    return isFull
  }

  close(): void {
    this.#discard()
    this.host.intake.readers--
  }

  #take(delivery: Delivery): boolean {
    const { count, sequence, pending } = delivery
    if (count !== this.#delivered + 1) return false
    this.#delivered++
    this.pending = pending
    if (sequence <= this.position) return true
    this.coverage.read((this.position = sequence))
    return this.host.take(delivery)
  }

  /** Reports a gap if there is one, and returns the stream's last message. */
  async #check(wasDrained: boolean): Promise<number> {
    const { manager, names } = this.host.deployment
    const { state, cluster } = await manager.streams.info(names.events)
    // During an election, the answer may come from a replica that is behind.
    if (cluster && !cluster.leader) throw new Error(`${names.events} has no leader.`)
    const gap = this.coverage.check(state.first_seq, state.last_seq, wasDrained)
    if (gap) this.host.onGap(gap)
    return state.last_seq
  }

  async #open(): Promise<string> {
    const { manager, names } = this.host.deployment
    const info = await manager.consumers.add(names.events, {
      filter_subject: names.subject('partition', this.host.partition),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: this.position + 1,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(60_000),
      mem_storage: true,
      num_replicas: 1,
    })
    this.#delivered = 0
    this.pending = info.num_pending
    return info.name
  }

  #discard(): void {
    const { manager, names } = this.host.deployment
    // If this fails, the server removes the consumer once it has been unused for a minute.
    if (this.#consumer) manager.consumers.delete(names.events, this.#consumer).catch(() => {})
    this.#consumer = undefined
  }
}
