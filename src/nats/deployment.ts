import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
} from '@nats-io/jetstream'
import { type KV, Kvm } from '@nats-io/kv'
import { millis, type NatsConnection } from '@nats-io/nats-core'
import { refuse } from '../engine/errors.js'
import type { Names } from './subjects.js'

/** What `createStreams` made, as a worker finds it. */
export interface Deployment {
  readonly connection: NatsConnection
  readonly client: JetStreamClient
  readonly manager: JetStreamManager
  readonly names: Names
  readonly partitions: number
  readonly leaseMs: number
  readonly duplicateWindowMs: number
  readonly leases: KV
  readonly records: KV
}

export async function findDeployment(
  connection: NatsConnection,
  names: Names,
): Promise<Deployment> {
  const manager = await jetstreamManager(connection)
  const client = manager.jetstream()
  const buckets = new Kvm(client)
  try {
    const { config } = await manager.streams.info(names.events)
    const { config: matches } = await manager.streams.info(names.matches)
    const { config: leases } = await manager.streams.info(`KV_${names.leases}`)
    return {
      connection,
      client,
      manager,
      names,
      partitions: config.subjects.length,
      leaseMs: millis(leases.max_age),
      duplicateWindowMs: millis(matches.duplicate_window),
      leases: await buckets.open(names.leases),
      records: await buckets.open(names.partitions),
    }
  } catch (error) {
    if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound) {
      refuse(`startWorker: ${names.events} or its buckets do not exist. Call createStreams first.`)
    }
    throw error
  }
}

/** The largest body that the server takes, with room left for headers. */
export function largestBody({ connection }: Deployment): number {
  return (connection.info?.max_payload ?? 2 ** 20) - 512
}
