// A worker that starts, measures itself and stops when its parent says so.
import { connect } from '@nats-io/transport-node'
import * as t from 'io-ts'
import {
  detect,
  eventTime,
  network,
  type NetworkBuilder,
  partitionBy,
  silence,
  sustained,
} from 'rxjs-cep'
import { type Lag, type NatsWorker, startWorker } from 'rxjs-cep/nats'

const Reading = t.type({ sensor: t.string, at: t.number, celsius: t.number })
export type Reading = t.TypeOf<typeof Reading>

export type Command = 'start' | 'status' | 'weigh' | 'stop'

export interface Status {
  readonly lag: Lag[]
  readonly cpuMicros: number
  readonly heapBytes: number
  /** Of every checkpoint so far. */
  readonly savedBytes: number
}

// The watchdog keeps every sensor in memory, as it would in a real fleet.
const rule = detect(
  network((rules: NetworkBuilder<Reading>) =>
    rules
      .rule('overheating', 'source', sustained({ when: (e) => e.celsius > 100, for: '30m' }))
      .rule('silence', 'source', silence({ for: '15m' })),
  ),
  partitionBy((e) => e.sensor),
  eventTime((e) => e.at, { lateness: '5s' }),
)

const [name, servers, every] = process.argv.slice(2) as [string, string, string]
const connection = await connect({ servers })
let worker: NatsWorker | undefined
let savedBytes = 0

async function obey(command: Command): Promise<void> {
  if (command === 'start') {
    worker = await startWorker(connection, {
      name,
      codec: Reading,
      rule,
      checkpointEvery: Number(every),
      onReport(report) {
        if (report.kind === 'saved') savedBytes += report.bytes
        // A failed step would leave the figures short.
        if (report.kind === 'retrying') throw report.error
      },
    })
  }
  if (command === 'weigh') gc!()
  if (command === 'stop') await worker!.stop()
  const { user, system } = process.cpuUsage()
  const { heapUsed } = process.memoryUsage()
  const lag = worker?.lag() ?? []
  process.send!({ lag, cpuMicros: user + system, heapBytes: heapUsed, savedBytes } satisfies Status)
}

process.on('message', (command: Command) => void obey(command))
process.on('disconnect', () => process.exit())
await obey('status')
