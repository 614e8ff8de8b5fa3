// What sqliteStore and spool cost, with libsql and real files. The rows for MQTT need mosquitto.
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as t from 'io-ts'
import Database from 'libsql'
import { connect, connectAsync, type IClientOptions } from 'mqtt'
import { lastValueFrom, map, type Observable, Subject, take } from 'rxjs'
import {
  checkpoint,
  type CheckpointOptions,
  type CheckpointStore,
  detect,
  eventTime,
  fromMqtt,
  limits,
  partitionBy,
  resume,
  sustained,
} from 'rxjs-cep'
import { spool, sqliteStore } from 'rxjs-cep/node'
import { type Mosquitto, startMosquitto } from '../examples/service/demo/broker.js'
import { quantile } from './measure.js'
import { megabytes, printTable, ratio, speed } from './table.js'

const Reading = t.type({ sensor: t.string, at: t.number, value: t.number })
type Reading = t.TypeOf<typeof Reading>

const CHANGED = 1000
const SAVES = 50
const MESSAGES = 30_000

const hot = (key: number, at: number): Reading => ({ sensor: `sensor-${key}`, at, value: 105 })
const idOf = ({ sensor, at }: Reading): string => `${sensor} ${at}`

/** Every key stays hot, so each holds two readings and a deadline. */
const overheating = (store: CheckpointStore, options: CheckpointOptions, hold = 1e9) =>
  detect(
    sustained<Reading>({ value: (reading) => reading.value, above: 100, for: hold }),
    limits({ events: Infinity, keys: Infinity }),
    partitionBy((reading) => reading.sensor),
    eventTime((reading) => reading.at),
    checkpoint(store, options),
  )

function spooled(
  source: Observable<Reading>,
  path: string,
  options: CheckpointOptions,
  hold?: number,
) {
  const store = sqliteStore(new Database(path))
  return resume(spool(source, store, { idOf, keepIds: 10_000 })).pipe(
    overheating(store, options, hold),
  )
}

export async function delivery(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'))
  try {
    saves(folder)
    await rates(folder)
    steadySize(join(folder, 'steady'))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

/** The two sizes take turns. The changed keys are spread evenly over all, and differ from save to save. */
function saves(folder: string): void {
  const runs = [10_000, 1_000_000].map((keys) => {
    const source = new Subject<Reading>()
    const saveOn = new Subject<void>()
    const store = sqliteStore(new Database(join(folder, `keys-${keys}`)))
    const subscription = source.pipe(overheating(store, { every: Infinity, saveOn })).subscribe()
    for (let key = 0; key < keys; key++) source.next(hot(key, 0))
    saveOn.next()
    return { keys, source, saveOn, subscription, times: [] as number[] }
  })
  gc!()
  for (let round = 1; round <= SAVES; round++) {
    for (const { keys, source, saveOn, times } of runs) {
      const stride = keys / CHANGED
      for (let i = 0; i < CHANGED; i++) source.next(hot(i * stride + ((round * 7) % stride), round))
      const start = performance.now()
      saveOn.next()
      times.push(performance.now() - start)
    }
  }
  for (const { subscription } of runs) subscription.unsubscribe()
  const [few] = runs.map(({ times }) => quantile(times, 0.5))
  printTable(
    `sqliteStore: a save of ${CHANGED} changed keys, over ${SAVES} saves`,
    ['Keys', 'Median', 'Against the first', '90th percentile'],
    runs.map(({ keys, times }) => [
      keys.toLocaleString('en'),
      `${quantile(times, 0.5).toFixed(1)} ms`,
      ratio(quantile(times, 0.5) / few!),
      `${quantile(times, 0.9).toFixed(1)} ms`,
    ]),
  )
}

async function rates(folder: string): Promise<void> {
  const source = new Subject<Reading>()
  const subscription = spooled(source, join(folder, 'subject'), {}).subscribe()
  const start = performance.now()
  for (let at = 0; at < MESSAGES; at++) source.next(hot(at % 200, at))
  const rows = [
    ['A Subject, one transaction for each', speed((1000 * MESSAGES) / (performance.now() - start))],
  ]
  subscription.unsubscribe()

  const broker = await startMosquitto().catch((error: Error) => console.error(error.message))
  const clients: [string, IClientOptions][] = [
    ['MQTT 3.1.1', {}],
    [
      'MQTT 5, with a receiveMaximum of 1,000',
      { protocolVersion: 5, properties: { receiveMaximum: 1000, sessionExpiryInterval: 600 } },
    ],
  ]
  for (const [index, [name, options]] of broker ? clients.entries() : []) {
    const session = { ...options, clean: false, clientId: `bench-${index}` }
    rows.push([name, speed(await drainBacklog(broker!, session, join(folder, session.clientId)))])
  }
  await broker?.close()
  printTable(
    `spool: ${MESSAGES} messages of 200 keys, through a rule, with idOf`,
    ['Source', 'A second'],
    rows,
  )
}

/** Messages a second, from a broker that has them all queued at QoS 1. */
async function drainBacklog(
  broker: Mosquitto,
  session: IClientOptions,
  path: string,
): Promise<number> {
  const topic = session.clientId!
  const earlier = await connectAsync(broker.url, session)
  await earlier.subscribeAsync(topic, { qos: 1 })
  await earlier.endAsync()
  const publisher = await connectAsync(broker.url)
  const payloads = Array.from({ length: MESSAGES }, (_, at) => JSON.stringify(hot(at % 200, at)))
  while (payloads.length > 0) {
    await Promise.all(
      payloads.splice(0, 1000).map((text) => publisher.publishAsync(topic, text, { qos: 1 })),
    )
  }
  await publisher.endAsync()

  const start = performance.now()
  const client = connect(broker.url, session)
  const readings = fromMqtt(client, topic, Reading).pipe(map(({ value }) => value))
  // The first key's alarm is due at the time of the last message.
  await lastValueFrom(spooled(readings, path, {}, MESSAGES - 1).pipe(take(1)))
  const seconds = (performance.now() - start) / 1000
  await client.endAsync()
  return MESSAGES / seconds
}

function steadySize(path: string): void {
  const source = new Subject<Reading>()
  const saveOn = new Subject<void>()
  const subscription = spooled(source, path, { every: Infinity, saveOn }).subscribe()
  const rows: string[][] = []
  for (let count = 1; count <= 80_000; count++) {
    source.next(hot(count % 200, 1e6 + count))
    if (count % 1000 === 0) saveOn.next()
    if (count % 20_000 !== 0) continue
    const sizes = [path, `${path}-wal`].map((file) => megabytes(statSync(file).size))
    rows.push([count.toLocaleString('en'), ...sizes])
  }
  subscription.unsubscribe()
  printTable(
    'A steady run, saved every 1,000 messages, that keeps 10,000 ids',
    ['Messages', 'Database', 'Write-ahead log'],
    rows,
  )
}
