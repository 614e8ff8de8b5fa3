// A worker that the tests can kill. It sends its reports and its lag to its parent.
import { connect } from '@nats-io/transport-node'
import { startWorker } from 'rxjs-cep/nats'
import { Reading, rule } from './rule.js'

const [name, every, ...servers] = process.argv.slice(2) as [string, string, ...string[]]
const connection = await connect({ servers, maxReconnectAttempts: -1, reconnectTimeWait: 200 })
const worker = await startWorker(connection, {
  name,
  codec: Reading,
  rule,
  batch: 50,
  checkpointEvery: Number(every),
  onReport: (report) => process.send!({ report }),
})
process.once('SIGTERM', () => void worker.stop())
const reporting = setInterval(() => process.send!({ lag: worker.lag() }), 100)
await worker.done
clearInterval(reporting)
await connection.close()
process.disconnect()
