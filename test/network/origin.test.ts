import { from } from 'rxjs'
import {
  categorize,
  detect,
  eventTime,
  network,
  partitionBy,
  silence,
  tumblingWindow,
} from 'rxjs-cep'
import { expect, test } from 'vitest'
import { collect } from '../checkpoint/support.js'

type Reading = { sensor: string; at: number }
const readings = from([3, 6].map((at) => ({ sensor: 'alive', at })))

test('an output names the key around its network, even one that never sent', () => {
  const outputs = collect(
    readings.pipe(
      detect(
        network((n) => n.rule('quiet', 'source', silence({ for: 5 }))),
        partitionBy((e) => e.sensor, { keys: ['alive', 'dead'] }),
        eventTime((e: Reading) => e.at, { start: 0 }),
      ),
    ),
  )
  expect(outputs.map(({ rule, key, time }) => [rule, key, time])).toEqual([['quiet', 'dead', 5]])
})

test('an output names the category and the window around its network', () => {
  const outputs = collect(
    readings.pipe(
      detect(
        network((n) => n.rule('quiet', 'source', silence({ for: 5 }))),
        tumblingWindow({ size: 10 }),
        categorize({ some: () => true, none: () => false }),
        eventTime((e: Reading) => e.at, { start: 0 }),
      ),
    ),
  )
  expect(outputs).toMatchObject([{ category: 'none', window: { start: 0, end: 10 }, time: 5 }])
})
