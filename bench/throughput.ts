import { generate } from './events.js'
import { flinkSpeeds } from './flink/flink.js'
import * as loops from './loops.js'
import { countMatches, liveHeap, race, type Trial } from './measure.js'
import * as plain from './plain.js'
import * as rules from './rules.js'
import { megabytes, printTable, ratio, speed } from './table.js'

/** The right numbers of matches in the first 1,000,000 and the first 300,000 events. */
export const MATCHES = {
  w1: [177_415, 52_503],
  w2: [71_643, 21_829],
  w3: [93_766, 33_408],
  w4: [178_362, 53_370],
} as const

export const KEYED = ['w1', 'w2', 'w3', 'w4'] as const

/** Each workload on the library, the loop, plain RxJS and, with its jars, Flink. */
export function throughput(): void {
  const events = generate(1e6, 1000)
  const fewer = events.slice(0, 300_000)
  const manyKeys = generate(1e6, 100_000)
  const manyKeysMatches = countMatches(loops.w1, manyKeys)
  const rows: [string, Trial, Trial, Trial][] = [
    ...KEYED.map((name): (typeof rows)[0] => [
      name.toUpperCase(),
      { rule: rules[name](), events, matches: MATCHES[name][0] },
      { rule: loops[name], events, matches: MATCHES[name][0] },
      { rule: plain[name], events: fewer, matches: MATCHES[name][1], rounds: 3 },
    ]),
    [
      'W5',
      { rule: rules.w5(100), events, matches: 0 },
      { rule: loops.w5(100), events, matches: 0 },
      { rule: plain.w5(100), events: events.slice(0, 1000), matches: 0, rounds: 1 },
    ],
    [
      'W1, 100,000 keys',
      { rule: rules.w1(), events: manyKeys, matches: manyKeysMatches },
      { rule: loops.w1, events: manyKeys, matches: manyKeysMatches },
      { rule: plain.w1, events: manyKeys.slice(0, 300_000), rounds: 1 },
    ],
  ]
  const speeds = race(rows.flatMap(([, ...trials]) => trials))
  const flink = flinkSpeeds({ W1: MATCHES.w1[1], W2: MATCHES.w2[1], W5: 0 })
  printTable(
    'Events a second',
    ['', 'rxjs-cep', 'Loop', 'Plain RxJS', 'Flink CEP', 'To the loop', 'To RxJS', 'To Flink'],
    rows.map(([name], index) => {
      const [ours, loop, rx] = speeds.slice(index * 3) as [number, number, number]
      const theirs = flink[name]
      return [
        name,
        ...[ours, loop, rx].map(speed),
        theirs ? speed(theirs) : '',
        ratio(ours / loop),
        ratio(ours / rx),
        theirs ? ratio(ours / theirs) : '',
      ]
    }),
  )
  printTable(
    'Live heap after the last event',
    ['', 'rxjs-cep', 'Loop', 'Plain RxJS'],
    rows.map(([name, ...trials]) => [name, ...trials.map((trial) => megabytes(liveHeap(trial)))]),
  )
}
