/** Runs a month and a day of flower deliveries. With `--diagram`, prints the network instead. */
import { parseArgs } from 'node:util'
import { toMermaid } from 'rxjs-cep'
import { flowerDelivery, flowerNetwork, type Notice } from './rules.js'
import { INITIAL_RANKING, simulate } from './simulation.js'

const { values } = parseArgs({ options: { diagram: { type: 'boolean' } } })
const initialRanking = (): number => INITIAL_RANKING

if (values.diagram) console.log(toMermaid(flowerNetwork(initialRanking)))
else {
  const { events, notices } = simulate(flowerDelivery(initialRanking), { seed: 7, days: 31 })
  console.log(`${events.length} events gave:`)
  const counts = new Map<Notice['type'], number>()
  for (const { type } of notices) counts.set(type, (counts.get(type) ?? 0) + 1)
  for (const [type, count] of counts) console.log(`${`${count}`.padStart(8)}  ${type}`)

  for (const report of notices.filter((notice) => notice.type === 'report')) {
    console.log(`\nReport for ${new Date(report.month).toISOString().slice(0, 7)}`)
    for (const [verdict, drivers] of Object.entries(report.drivers)) {
      console.log(`  ${verdict.padEnd(20)} ${drivers.join(', ') || 'nobody'}`)
    }
  }
}
