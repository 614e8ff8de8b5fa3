import { detect, eventTime, type Match, partitionBy, sustained } from 'rxjs-cep'
import { type NatsWorker, startWorker, type WorkerOptions, type WorkerReport } from 'rxjs-cep/nats'
import { onTestFinished } from 'vitest'
import { eventually, NAME, type Nats, startNats } from '../support/nats.js'
import { Reading } from './rule.js'

export type Stored = Match & { id: string; key: string }

export const hot = (at: number, sensor = 'a'): Reading => ({ sensor, at, value: 101 })
export const cool = (at: number, sensor = 'clock'): Reading => ({ sensor, at, value: 0 })
export const hotFor = (ms: number) => sustained<Reading>({ when: (e) => e.value > 100, for: ms })
export const bySensor = partitionBy((e: Reading) => e.sensor)
export const onTime = eventTime((e: Reading) => e.at)
export const rule = detect(hotFor(30), bySensor, onTime)

export const publish = (nats: Nats, ...events: Reading[]) => nats.publish(events, (e) => e.sensor)
export const reaches = (worker: NatsWorker, message: number) =>
  eventually(() => worker.lag().some(({ sequence }) => sequence >= message))
export const bodies = async <T>(nats: Nats, stream: string, count?: number) =>
  (await nats.read<T>(stream, count)).map(({ body }) => body)

export async function start(nats: Nats, options?: Partial<WorkerOptions<Reading>>) {
  const reports: WorkerReport[] = []
  const onReport = (report: WorkerReport) => void reports.push(report)
  const worker = await startWorker(nats.connection, {
    name: NAME,
    codec: Reading,
    rule,
    onReport,
    ...options,
  })
  onTestFinished(() => worker.stop().catch(() => {}))
  return { ...worker, reports }
}

/** One partition, whose checkpoint holds an alarm for sensor a that is due at 30. */
export async function withPendingAlarm() {
  const nats = await startNats({ partitions: 1 })
  await publish(nats, hot(0))
  const worker = await start(nats)
  await reaches(worker, 1)
  await worker.stop()
  return nats
}

export const told = <Kind extends WorkerReport['kind']>(
  { reports }: { reports: WorkerReport[] },
  kind: Kind,
) => reports.filter((report): report is WorkerReport & { kind: Kind } => report.kind === kind)

export const partitionsOf = (worker: NatsWorker) => worker.lag().map(({ partition }) => partition)
