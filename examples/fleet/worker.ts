// One worker. Run as many as you like, on any machines: tsx worker.ts HOST:PORT...
import { connect } from '@nats-io/transport-node'
import { startWorker, type WorkerReport } from 'rxjs-cep/nats'
import { NAME, Reading, rule } from './rule.js'

function log(report: WorkerReport): void {
  if (report.kind === 'saved') return
  let detail = ''
  if (report.kind === 'retrying') detail = `: ${String(report.error)}`
  if (report.kind === 'changed') detail = `:\n${report.text}`
  console.error(
    `worker ${process.pid}: ${report.kind} partition ${report.partition ?? '-'}${detail}`,
  )
}

const connection = await connect({ servers: process.argv.slice(2), maxReconnectAttempts: -1 })
try {
  const worker = await startWorker(connection, { name: NAME, codec: Reading, rule, onReport: log })
  const stop = (): void => void worker.stop()
  process.on('SIGTERM', stop).on('SIGINT', stop)
  await worker.done
} finally {
  await connection.close()
}
