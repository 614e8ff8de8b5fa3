import type { JetStreamClient } from '@nats-io/jetstream'

const IN_FLIGHT = 256

/** A match or a dead letter. The server drops one whose `id` it has seen. */
export interface Letter {
  readonly subject: string
  readonly id: string
  readonly body: Uint8Array
}

/** Publishes one partition's letters in order, while the rule goes on. After a failure it sends no more. */
export class Outbox {
  #queue: Letter[] = []
  #sending: Promise<void> | undefined
  #failure: { readonly error: unknown } | undefined

  constructor(
    private readonly client: JetStreamClient,
    /** Waits until this worker is sure that it has the partition, or throws. */
    private readonly guard: () => Promise<void>,
  ) {}

  post(letter: Letter): void {
    this.#queue.push(letter)
    this.#sending ??= this.#send()
  }

  /** Waits until the server has acknowledged every letter. */
  async drain(): Promise<void> {
    await this.#sending
    if (this.#failure) throw this.#failure.error
  }

  discard(): void {
    this.#failure ??= { error: new Error('The outbox was discarded.') }
  }

  async #send(): Promise<void> {
    try {
      while (this.#queue.length > 0) {
        const letters = this.#queue
        this.#queue = []
        for (let at = 0; at < letters.length; at += IN_FLIGHT) {
          await this.guard()
          if (this.#failure) return
          await Promise.all(
            letters
              .slice(at, at + IN_FLIGHT)
              .map(({ subject, id, body }) => this.client.publish(subject, body, { msgID: id })),
          )
        }
      }
      this.#sending = undefined
    } catch (error) {
      this.#failure = { error }
    }
  }
}
