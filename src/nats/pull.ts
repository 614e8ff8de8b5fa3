/** One request to a consumer. The client's own `fetch` limits the messages or the bytes, but not both. */
import { createInbox, millis, type Msg, nanos, type NatsConnection } from '@nats-io/nats-core'
import type { Deployment } from './deployment.js'

const PULL_MS = 1000
/** A pull whose server went away may never end by itself. */
const PATIENCE_MS = 2000

export interface Delivery {
  /** Counts the consumer's deliveries. */
  readonly count: number
  readonly sequence: number
  readonly storedAt: number
  readonly pending: number
  readonly message: Msg
}

export interface Pull {
  readonly consumer: string
  readonly batch: number
  /** 0 means no limit. */
  readonly bytes: number
  readonly signal: AbortSignal
  /** Returns false to end the pull. */
  take(this: void, delivery: Delivery): boolean
}

/** Returns whether it ended at one of its limits, rather than for want of messages or of an answer. */
export async function pull(deployment: Deployment, request: Pull): Promise<boolean> {
  const { connection, client, names } = deployment
  const { consumer, batch, bytes, signal, take } = request
  if (signal.aborted) return false
  // A user's permissions may allow only the prefix that the connection was given.
  const { options } = connection as NatsConnection & { options?: { inboxPrefix?: string } }
  const inbox = createInbox(options?.inboxPrefix)
  const subscription = connection.subscribe(inbox)
  const stop = (): void => subscription.unsubscribe()
  const watchdog = setTimeout(stop, PULL_MS + PATIENCE_MS)
  signal.addEventListener('abort', stop)
  try {
    const subject = `${client.apiPrefix}.CONSUMER.MSG.NEXT.${names.events}.${consumer}`
    const limits = { batch, max_bytes: bytes, expires: nanos(PULL_MS) }
    connection.publish(subject, JSON.stringify(limits), { reply: inbox })
    let [messagesLeft, bytesLeft] = [batch, bytes || Infinity]
    for await (const message of subscription) {
      if (message.subject === inbox) return /MaxBytes/i.test(message.headers?.description ?? '')
      if (!take(deliveryOf(message))) return false
      // The server says nothing when a limit is met exactly.
      bytesLeft -= (message as Msg & { size(): number }).size()
      if (--messagesLeft === 0 || bytesLeft <= 0) return true
    }
    return false
  } finally {
    clearTimeout(watchdog)
    signal.removeEventListener('abort', stop)
    stop()
  }
}

/** The numbers are in the reply subject, which has two more tokens before them on some servers. */
function deliveryOf(message: Msg): Delivery {
  const tokens = message.reply!.split('.')
  const at = tokens.length === 9 ? 5 : 7
  return {
    sequence: Number(tokens[at]),
    count: Number(tokens[at + 1]),
    storedAt: millis(Number(tokens[at + 2])),
    pending: Number(tokens[at + 3]),
    message,
  }
}
