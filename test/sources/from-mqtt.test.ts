import * as t from 'io-ts'
import { fromMqtt } from 'rxjs-cep'
import { expect, it } from 'vitest'
import { topicFilter } from '../../src/sources/topic-filter.js'

it.each([
  ['a/+', 'a/', true],
  ['a/+', 'a', false],
  ['a/#', 'a', true],
  ['a/#', 'ab', false],
  ['+/+', '/a', true],
  ['#', '$SYS/load', false],
  ['+/load', '$SYS/load', false],
  ['$SYS/#', '$SYS/load', true],
  ['$share/group/a/+', 'a/b', true],
])('matches the filter %s against %s', (filter, topic, fits) => {
  expect(topicFilter(filter)(topic)).toBe(fits)
})

it('refuses a bad client, filter or option at once', () => {
  const client = { subscribe() {} } as never
  expect(() => fromMqtt(Promise.resolve() as never, 'a', t.number)).toThrow(/await/)
  for (const topics of ['', 'a/#/b', 'a+', []]) {
    expect(() => fromMqtt(client, topics, t.number)).toThrow(/topic/)
  }
  expect(() => fromMqtt(client, 'a', t.number, { qos: 3 as never })).toThrow(/qos is 3/)
})
