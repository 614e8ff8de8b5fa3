import { setTimeout as sleep } from 'node:timers/promises'
import { type JetStreamManager, jetstreamManager } from '@nats-io/jetstream'
import { connect, type NatsConnection } from '@nats-io/transport-node'
import { createStreams, eventSubject, type StreamsOptions, subjectMapping } from 'rxjs-cep/nats'
import { onTestFinished } from 'vitest'
import { type Servers, startServers } from '../../examples/fleet/servers.js'

export const NAME = 'test'

/** Tries until the check neither throws nor gives a falsy value. Only a stuck test reaches the limit. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const limit = Date.now() + 100_000; ; await sleep(50)) {
    try {
      const result = await check()
      if (result) return result
      throw new Error(`Never came true: ${check.toString()}`)
    } catch (error) {
      if (Date.now() > limit) throw error
    }
  }
}

export interface Nats {
  readonly servers: Servers
  readonly connection: NatsConnection
  readonly manager: JetStreamManager
  /** Publishes in order, each event exactly once, whatever happens to the servers. */
  publish<E>(events: readonly E[], keyOf: (event: E) => unknown): Promise<void>
  /** Every message of a stream, once it has at least `count`. */
  read<T>(stream: string, count?: number): Promise<{ subject: string; id: string; body: T }[]>
}

/** Servers with the streams of one deployment, all gone when the test ends. */
export async function startNats(options: Omit<StreamsOptions, 'name'>): Promise<Nats> {
  const servers = await startServers(subjectMapping(NAME, options.partitions), {
    count: options.replicas,
  })
  onTestFinished(() => servers.close())
  const connection = await connect({ servers: servers.urls, maxReconnectAttempts: -1 })
  onTestFinished(() => connection.close())
  // A cluster first has to elect a leader.
  await eventually(() => createStreams(connection, { name: NAME, ...options }).then(() => true))
  const manager = await eventually(() => jetstreamManager(connection))
  const client = manager.jetstream()
  let published = 0
  return {
    servers,
    connection,
    manager,
    async publish(events, keyOf) {
      for (const event of events) {
        const subject = eventSubject(NAME, keyOf(event))
        const msgID = `${published++}`
        await eventually(() => client.publish(subject, JSON.stringify(event), { msgID }))
      }
    },
    async read<T>(kind: string, count = 0) {
      const stream = `${NAME}-${kind}`
      const { first_seq, messages } = await eventually(async () => {
        const { state } = await manager.streams.info(stream)
        return state.messages >= count ? state : undefined
      })
      const all = []
      for (let seq = first_seq; all.length < messages; seq++) {
        const message = await eventually(() => manager.streams.getMessage(stream, { seq }))
        const id = message.header.get('Nats-Msg-Id')
        all.push({ subject: message.subject, id, body: message.json<T>() })
      }
      return all
    },
  }
}
