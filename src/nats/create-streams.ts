import { JetStreamApiError, jetstreamManager, type StreamConfig } from '@nats-io/jetstream'
import { Kvm } from '@nats-io/kv'
import { nanos, type NatsConnection } from '@nats-io/nats-core'
import { type Duration, toMs } from '../engine/duration.js'
import { refuse } from '../engine/errors.js'
import { checkOptions, oneOf } from '../engine/options.js'
import { namesOf, toPartitions } from './subjects.js'

const NAME_IN_USE = 10058

/** The shape of one deployment, fixed when its streams are created. */
export interface StreamsOptions {
  /** Begins the name of every stream, bucket and subject. One name serves one rule. */
  readonly name: string
  /** The same number as in the servers' mapping. It can't be changed later. */
  readonly partitions: number
  /** How many servers hold a copy. Default: 1; 3 outlives the loss of a server. */
  readonly replicas?: 1 | 2 | 3 | 4 | 5
  /** How long a worker may be silent before others take its partitions. Default: `'10s'`. */
  readonly lease?: Duration
  /** How long the server remembers ids, to drop repeats. Default: `'10m'`. */
  readonly duplicateWindow?: Duration
  /** How long events, matches and dead letters are kept. Default: `'7d'`. */
  readonly keep?: Duration
}

/**
 * Creates the streams and buckets that workers need. Calling it again with the same options does
 * nothing; with others, it is an error.
 *
 *     await createStreams(connection, { name: 'fleet', partitions: 64, replicas: 3 })
 */
export async function createStreams(
  connection: NatsConnection,
  options: StreamsOptions,
): Promise<void> {
  const user = 'createStreams'
  checkOptions(options, user, 'name partitions replicas lease duplicateWindow keep')
  const names = namesOf(options.name, user)
  const partitions = toPartitions(options.partitions, user)
  const replicas = oneOf(options.replicas ?? 1, `${user}: replicas`, [1, 2, 3, 4, 5])
  const lease = toMs(options.lease ?? '10s', `${user}: lease`)
  const window = toMs(options.duplicateWindow ?? '10m', `${user}: duplicateWindow`)
  const keep = toMs(options.keep ?? '7d', `${user}: keep`)
  if (lease < 1000) refuse(`${user}: lease is ${lease} ms. Write '1s' or more.`)
  if (window < 2 * lease || window === Infinity || window > keep) {
    refuse(
      `${user}: duplicateWindow is ${window} ms. It must outlast a takeover: write a finite time from twice the lease up to keep.`,
    )
  }

  const manager = await jetstreamManager(connection)
  const differs = (name: string): never =>
    refuse(`${user}: ${name} exists with other settings. Pass the same options, or another name.`)
  const add = async (name: string, config: Partial<StreamConfig>): Promise<void> => {
    try {
      await manager.streams.add({ name, num_replicas: replicas, ...config })
    } catch (error) {
      if (error instanceof JetStreamApiError && error.code === NAME_IN_USE) differs(name)
      throw error
    }
  }
  const log = { max_age: keep < Infinity ? nanos(keep) : 0, duplicate_window: nanos(window) }
  // Listed one by one: workers count them, and a mapping with too many makes publishing fail.
  const subjects = Array.from({ length: partitions }, (_, at) => names.subject('partition', at))
  await add(names.events, { ...log, subjects })
  await add(names.matches, { ...log, subjects: [names.subject('matches', '*')] })
  await add(names.dead, { ...log, subjects: [names.subject('dead', '*')] })
  await add(names.state, { subjects: [names.subject('state', '*')] })

  const buckets = new Kvm(manager.jetstream())
  // Without direct reads, every answer comes from the leader.
  const bucket = { history: 1, replicas, allow_direct: false }
  await buckets.create(names.partitions, bucket)
  const leases = await buckets.create(names.leases, { ...bucket, ttl: lease })
  if ((await leases.status()).ttl !== lease) differs(names.leases)
}
