// Starts a local nats-server, three workers and a simulated fleet, and prints the alarms until Ctrl-C.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { jetstream, type JetStreamClient, type JsMsg } from '@nats-io/jetstream'
import { connect } from '@nats-io/transport-node'
import { concatMap, fromEvent, lastValueFrom, takeUntil, timer } from 'rxjs'
import { createStreams, eventSubject, subjectMapping } from 'rxjs-cep/nats'
import { NAME, type Trouble } from './rule.js'
import { startServers } from './servers.js'
import { readingsOf, SENSORS } from './simulation.js'

const PARTITIONS = 6
const WORKERS = 3

const stopping = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort())

async function simulate(client: JetStreamClient): Promise<void> {
  if (stopping.signal.aborted) return
  const publish = (second: number): Promise<unknown> =>
    Promise.all(
      readingsOf(second, Date.now()).map((reading) =>
        client.publish(eventSubject(NAME, reading.sensor), JSON.stringify(reading)),
      ),
    )
  const seconds = timer(0, 1000).pipe(takeUntil(fromEvent(stopping.signal, 'abort')))
  await lastValueFrom(seconds.pipe(concatMap(publish)), { defaultValue: undefined })
}

function print(message: JsMsg): void {
  const { sensor, kind, since } = message.json<{ value: Trouble }>().value
  console.log(`${sensor}: ${kind} since ${new Date(since).toISOString()}`)
}

async function run(servers: string[]): Promise<void> {
  const connection = await connect({ servers })
  await createStreams(connection, { name: NAME, partitions: PARTITIONS, lease: '5s' })
  const workers = Array.from({ length: WORKERS }, () =>
    fork(new URL('worker.ts', import.meta.url), servers),
  )
  const exits = workers.map((worker) => once(worker, 'exit'))
  console.error(
    `${SENSORS} sensors on ${servers.join()}, in ${PARTITIONS} partitions. Ctrl-C stops.`,
  )
  console.error(`To see a takeover: kill -9 ${workers[0]!.pid}`)
  try {
    const client = jetstream(connection)
    const alarms = await client.consumers.get(`${NAME}-matches`)
    await alarms.consume({ callback: print })
    await simulate(client)
  } finally {
    for (const worker of workers) worker.kill('SIGTERM')
    await Promise.all(exits)
    await connection.close()
  }
}

try {
  const servers = await startServers(subjectMapping(NAME, PARTITIONS), { detached: true })
  await run(servers.urls).finally(() => servers.close())
  console.error('Stopped.')
} catch (error) {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 1
}
