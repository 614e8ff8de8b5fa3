import { AckPolicy, type Consumer, DeliverPolicy, type JsMsg } from '@nats-io/jetstream'
import { nanos } from '@nats-io/nats-core'
import type { Deployment } from './deployment.js'

/** The shortest wait that the client allows a pull. */
const PULL_MS = 1000
/** A pull whose server went away may never end by itself. */
const PATIENCE_MS = 5000

/**
 * Reads one partition in order, a bounded batch at a time. The checkpoint holds the position, so
 * the consumer needs no acknowledgements, and at any doubt it is replaced.
 */
export class Reader {
  /** Messages that the server has yet to deliver. */
  pending = 0
  #consumer: Consumer | undefined
  #delivered = 0

  constructor(
    private readonly deployment: Deployment,
    private readonly partition: number,
    private position: number,
  ) {}

  /** Hands over up to `batch` messages as they come, and returns how many. */
  async pull(batch: number, signal: AbortSignal, take: (message: JsMsg) => void): Promise<number> {
    const consumer = (this.#consumer ??= await this.#open())
    if (signal.aborted) return 0
    const messages = await consumer.fetch({ max_messages: batch, expires: PULL_MS })
    const stop = (): void => messages.stop()
    const watchdog = setTimeout(stop, PULL_MS + PATIENCE_MS)
    signal.addEventListener('abort', stop)
    const before = this.#delivered
    try {
      for await (const message of messages) {
        const { deliverySequence, streamSequence, pending } = message.info
        if (deliverySequence !== this.#delivered + 1) break
        this.#delivered++
        this.pending = pending
        if (streamSequence <= this.position) continue
        this.position = streamSequence
        take(message)
      }
    } catch (error) {
      if (!isUnanswered(error)) throw error
      // The position is still good, so this need not cost a restore and a replay.
      this.close()
      return this.#delivered - before
    } finally {
      clearTimeout(watchdog)
      signal.removeEventListener('abort', stop)
      stop()
    }
    const count = this.#delivered - before
    if (count < batch && !signal.aborted) {
      // A message lost at the end of a pull has no successor to give it away.
      const info = await consumer.info()
      this.pending = info.num_pending
      if (info.delivered.consumer_seq !== this.#delivered) this.close()
    }
    return count
  }

  close(): void {
    // If this fails, the server removes the consumer once it has been unused for a minute.
    this.#consumer?.delete().catch(() => {})
    this.#consumer = undefined
  }

  async #open(): Promise<Consumer> {
    const { client, manager, names } = this.deployment
    const info = await manager.consumers.add(names.events, {
      filter_subject: names.subject('partition', this.partition),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: this.position + 1,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(60_000),
      mem_storage: true,
      num_replicas: 1,
    })
    this.#delivered = 0
    this.pending = info.num_pending
    return client.consumers.getConsumerFromInfo(info)
  }
}

/** The client gives up on a pull after a second of silence, which even a healthy server can cause. */
function isUnanswered(error: unknown): boolean {
  return error instanceof Error && error.message === 'heartbeats missed'
}
