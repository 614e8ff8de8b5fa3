import { generate } from './events.js'
import { open, quantile, race } from './measure.js'
import * as rules from './rules.js'
import { printTable, speed } from './table.js'
import { KEYED } from './throughput.js'

/** The time of each call of `next`, with the reading of the clock itself beside it. */
export function latency(): void {
  const events = generate(1e6, 1000)
  const onWallTime = rules.perKey(rules.nearestChain())
  const rows: [string, rules.Rule][] = [
    ['No rule', (source) => source],
    ...KEYED.map((name): (typeof rows)[0] => [name.toUpperCase(), rules[name]()]),
    ['W1 in processing time', onWallTime],
  ]
  const speeds = race(rows.map(([, rule]) => ({ rule, events, rounds: 3 })))
  printTable(
    'Time per event',
    ['', 'p50', 'p99', 'p99.9', 'Events a second'],
    rows.map(([name, rule], row) => {
      const { source, finish } = open(rule)
      const times = new Float64Array(events.length)
      for (const [index, event] of events.entries()) {
        const start = performance.now()
        source.next(event)
        times[index] = performance.now() - start
      }
      finish()
      const micros = [0.5, 0.99, 0.999].map((share) => quantile(times, share) * 1000)
      return [name, ...micros.map((time) => `${time.toFixed(2)} µs`), speed(speeds[row]!)]
    }),
  )
}
