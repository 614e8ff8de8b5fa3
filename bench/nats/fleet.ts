import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { jetstreamManager } from '@nats-io/jetstream'
import { connect } from '@nats-io/transport-node'
import { createStreams, eventSubject, subjectMapping } from 'rxjs-cep/nats'
import { startServers } from '../../examples/fleet/servers.js'
import type { Command, Reading, Status } from './worker.js'

export const PARTITIONS = 8
const NAME = 'bench'
const PATIENCE_MS = 120_000

export interface Worker {
  readonly child: ChildProcess
  ask(command: Command): Promise<Status>
}

/** A server whose stream already holds the readings, so that publishing takes no time from the workers. */
export interface Fleet {
  readonly bytesPerEvent: number
  /** A worker that is connected, and waits for `'start'`. */
  hire(checkpointEvery: number): Promise<Worker>
  /** Waits until these workers have equal shares, and have handled every reading. */
  caughtUp(workers: readonly Worker[]): Promise<void>
  /** Forgets every checkpoint, so that the next workers read the stream from its start. */
  rewind(): Promise<void>
  close(): Promise<void>
}

/** Each sensor reports once a minute. One in a hundred is hot throughout. */
function reading(index: number, sensors: number): Reading {
  const sensor = index % sensors
  const at = Date.UTC(2025, 0) + Math.floor((index * 60_000) / sensors)
  return { sensor: `sensor-${sensor}`, at, celsius: (sensor % 100 === 0 ? 110 : 60) + (index % 7) }
}

export async function startFleet(sensors: number, events: number): Promise<Fleet> {
  const servers = await startServers(subjectMapping(NAME, PARTITIONS))
  const connection = await connect({ servers: servers.urls })
  await createStreams(connection, { name: NAME, partitions: PARTITIONS })
  const manager = await jetstreamManager(connection)
  const client = manager.jetstream()
  for (let index = 0; index < events; index++) {
    const event = reading(index, sensors)
    const message = [eventSubject(NAME, event.sensor), JSON.stringify(event)] as const
    // One acknowledgement now and then keeps the publisher from running ahead of the server.
    if ((events - index) % 2000 === 1) await client.publish(...message)
    else connection.publish(...message)
  }
  const stream = `${NAME}-events`
  const { state } = await manager.streams.info(stream)
  if (state.messages !== events)
    throw new Error(`${state.messages} of ${events} events were stored.`)
  const ends = await Promise.all(
    Array.from({ length: PARTITIONS }, (_, partition) =>
      manager.streams.getMessage(stream, { last_by_subj: `${NAME}.partition.${partition}` }),
    ),
  )

  const children: ChildProcess[] = []
  return {
    bytesPerEvent: state.bytes / events,
    async hire(checkpointEvery) {
      const args = [NAME, servers.urls[0]!, `${checkpointEvery}`]
      const execArgv = [...process.execArgv, '--expose-gc']
      const child = fork(new URL('worker.ts', import.meta.url), args, { execArgv })
      children.push(child)
      const answer = async (): Promise<Status> =>
        (await once(child, 'message', { signal: AbortSignal.timeout(PATIENCE_MS) }))[0] as Status
      await answer()
      return { child, ask: (command) => (child.send(command), answer()) }
    },
    async caughtUp(workers) {
      const isDone = ({ lag }: Status): boolean =>
        lag.length === PARTITIONS / workers.length &&
        lag.every(({ partition, sequence }) => sequence === ends[partition]!.seq)
      for (const limit = Date.now() + PATIENCE_MS; Date.now() < limit; await sleep(25)) {
        if ((await Promise.all(workers.map((worker) => worker.ask('status')))).every(isDone)) return
      }
      throw new Error('The workers did not catch up.')
    },
    async rewind() {
      await manager.streams.purge(`KV_${NAME}-partitions`)
    },
    async close() {
      for (const child of children) child.kill('SIGKILL')
      await connection.close()
      await servers.close()
    },
  }
}
