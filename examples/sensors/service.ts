// Watches sensors over MQTT for overheating and silence. A restart loses no pending alarm.
import { parseArgs } from 'node:util'
import * as t from 'io-ts'
import { connect } from 'mqtt'
import { filter, map, type OperatorFunction } from 'rxjs'
import {
  checkpoint,
  detect,
  eventTime,
  fromMqtt,
  network,
  partitionBy,
  silence,
  timeFromText,
} from 'rxjs-cep'
import type { Duration, NetworkBuilder } from 'rxjs-cep'
import { fileStore } from 'rxjs-cep/node'
import { overheating, type Reading } from './rule.js'

const USAGE = `Usage: npm run -s example:service -- mqtt://HOST:PORT [options]

Reads {"timestamp": "2025-01-31T12:00:00Z", "value": 101.5} from sensors/NAME/temperature,
and prints each alarm as a line of JSON.

  --state FILE     where the checkpoint is kept (default: sensors.checkpoint)
  --client-id ID   the session in which the broker queues readings (default: sensor-service)
  --hold TIME      how long a sensor may be above 100 (default: 30m)
  --silence TIME   how long a sensor may be silent (default: 15m)
  --lateness TIME  how long a reading may take to arrive (default: 30s)`

const TOPICS = 'sensors/+/temperature'
const MOST_AHEAD_MS = 5000
const Message = t.type({ timestamp: timeFromText(), value: t.number })

interface SensorReading extends Reading {
  readonly sensor: string
}

interface Settings {
  readonly state: string
  readonly hold: Duration
  readonly silence: Duration
  readonly lateness: Duration
}

const iso = (time: number): string => new Date(time).toISOString()
const skip = <E>(_: E, error: Error): void => console.error(`Skipped: ${error.message}`)

function findAlarms(settings: Settings): OperatorFunction<SensorReading, string> {
  const { lateness } = settings
  const rule = detect(
    network((rules: NetworkBuilder<SensorReading>) =>
      rules
        .rule('overheating', 'source', overheating(settings.hold))
        .rule('silence', 'source', silence({ for: settings.silence })),
    ),
    partitionBy((reading) => reading.sensor),
    // Without idle the clock would stop with the last sensor, and its silence would go unreported.
    eventTime((reading) => reading.timestamp, { lateness, idle: lateness, onLate: skip }),
    checkpoint(fileStore(settings.state), { atEnd: 'pause' }),
  )
  return (readings) =>
    readings.pipe(
      rule,
      map(({ id, value: { rule: alarm, event } }) => {
        const sensor = event.events.last?.sensor
        return JSON.stringify({ id, alarm, sensor, since: iso(event.start), at: iso(event.time) })
      }),
    )
}

/** All sensors share one clock, so a reading from the future would make the others late. */
function isPlausible({ sensor, timestamp }: SensorReading): boolean {
  if (timestamp <= Date.now() + MOST_AHEAD_MS) return true
  console.error(
    `Skipped: a reading of ${JSON.stringify(sensor)} is from the future. Set its clock.`,
  )
  return false
}

function main(): void {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      state: { type: 'string', default: 'sensors.checkpoint' },
      'client-id': { type: 'string', default: 'sensor-service' },
      hold: { type: 'string', default: '30m' },
      silence: { type: 'string', default: '15m' },
      lateness: { type: 'string', default: '30s' },
      help: { type: 'boolean', short: 'h' },
    },
  })
  const [url] = positionals
  if (values.help) return console.log(USAGE)
  if (url === undefined || positionals.length > 1) throw new Error(USAGE)
  // The operators check the durations, and say what to write instead.
  const alarms = findAlarms(values as Settings)

  // With clean: false the broker queues readings while the service is down. The connection waits
  // for the checkpoint to load, or a start that fails would take those readings with it.
  const client = connect(url, { clientId: values['client-id'], clean: false, manualConnect: true })
  client.on('error', (error) => console.error(`Broker: ${error.message || String(error)}`))
  const onSubscribed = (): void => console.error(`Listening to ${TOPICS}`)
  const subscription = fromMqtt(client, TOPICS, Message, { onInvalid: skip, onSubscribed })
    .pipe(
      map(({ topic, value }) => ({ ...value, sensor: topic.split('/')[1]! })),
      filter(isPlausible),
      alarms,
    )
    .subscribe({
      next: (line) => console.log(line),
      error: fail,
      complete: () => console.error('Saved and stopped.'),
    })
  if (subscription.closed) return
  client.connect()

  // The source completes once the client has ended, so the last save has every reading it took.
  const stop = (): void => void client.end(!client.connected)
  subscription.add(stop)
  process.on('SIGTERM', stop).on('SIGINT', stop)
}

function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 1
}

try {
  main()
} catch (error) {
  fail(error)
}
