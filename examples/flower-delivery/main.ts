/** Runs a month and a day of flower deliveries. With `--diagram`, prints the network instead. */
import { parseArgs } from 'node:util'
import { toMermaid } from 'rxjs-cep'
import { summary } from './summary.js'
import { flowerDelivery, flowerNetwork } from './rules.js'
import { INITIAL_RANKING, simulate } from './simulation.js'

const { values } = parseArgs({ options: { diagram: { type: 'boolean' } } })
const initialRanking = (): number => INITIAL_RANKING

console.log(
  values.diagram
    ? toMermaid(flowerNetwork(initialRanking))
    : summary(simulate(flowerDelivery(initialRanking), { seed: 7, days: 31 })),
)
