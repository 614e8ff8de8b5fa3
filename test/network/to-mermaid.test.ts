import {
  absence,
  detect,
  eventTime,
  network,
  type NetworkBuilder,
  only,
  partitionBy,
  toMermaid,
} from 'rxjs-cep'
import { expect, test } from 'vitest'
import { type Event, rename } from './support.js'

test('draws each rule with its pattern, through what wraps the network', () => {
  const rule = network((n: NetworkBuilder<Event>) =>
    n
      .rule('paid', 'source', rename('a', 'b'))
      .rule(
        'not sent',
        ['source', 'paid'],
        detect(
          absence({ after: 'b', missing: 'c', within: 5 }),
          partitionBy((e) => e.key),
        ),
      )
      .outputs('not sent'),
  )
  expect(
    toMermaid(
      detect(
        rule,
        eventTime((e) => e.at),
      ),
    ).split('\n'),
  ).toEqual([
    'flowchart LR',
    '  source(["source"])',
    '  r0["paid<br>sequence"]',
    '  r1[["not sent<br>absence"]]',
    '  source --> r0',
    '  source --> r1',
    '  r0 --> r1',
  ])
})

test.each([
  ['a"] --> b', 'a#34;#93; #45;#45;#62; b'],
  ['<b>&amp;', '#60;b#62;#38;amp#59;'],
  ['`*x*`\n%%', '#96;#42;x#42;#96;#10;#37;#37;'],
  ['direction TB', 'direction#32;TB'],
  ['Größe 花 🌹', 'Größe 花 #127801;'],
])('the name %j stays text', (name, label) => {
  const rule = network((n: NetworkBuilder<Event>) => n.rule(name, 'source', only('a')))
  expect(toMermaid(rule).split('\n')[2]).toBe(`  r0[["${label}<br>only"]]`)
})

test('refuses a rule with no network', () => {
  expect(() => toMermaid(rename('a', 'b'))).toThrow(/no network in it/)
})
