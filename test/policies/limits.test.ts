import {
  conjunction,
  consume,
  detect,
  eventTime,
  limits,
  partitionBy,
  select,
  sequence,
} from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import {
  draws,
  fails,
  type Letter,
  outputs,
  refuses,
  type Rule,
  spell,
} from '../operators/support/draws.js'

const pair = sequence<Letter, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
const clock = eventTime<Letter>((e) => e.at)

describe('events', () => {
  test('one too many fails the stream, with the event and the remedies', () => {
    const rule = detect(pair, limits({ events: 2 }))
    draws(rule, '-aaab|', '---#', {}, { code: 'overflow', event: { type: 'a', at: 3 } })
    fails(
      'overflow',
      () => outputs(rule, spell('aaa')),
      '2 events',
      'limits({ events })',
      'onOverflow',
    )
  })

  test('with a handler the stream goes on, and a match makes room', () => {
    const refused: number[] = []
    const rule = detect(pair, limits({ events: 2, onOverflow: (e) => refused.push(e.at) }))
    draws(rule, '-aaababb|', '----m-no|', { m: 'a@1 b@4', n: 'a@2 b@6', o: 'a@5 b@7' })
    expect(refused).toEqual([3])
  })

  test('an expired event makes room', () => {
    const rule: Rule = detect(sequence({ a: 'a', b: 'b' }, { within: 2 }), limits({ events: 1 }))
    draws(rule, '-a-a-ab|', '------m|', { m: 'a@5 b' })
  })

  test('are counted over all keys', () => {
    draws(
      detect(
        pair,
        limits({ events: 2 }),
        partitionBy((e) => e.at),
      ),
      '-aaa|',
      '---#',
      {},
      { code: 'overflow' },
    )
  })
})

test('keys caps the keys held', () => {
  const rule = detect(
    pair,
    limits({ keys: 2 }),
    partitionBy((e) => e.at),
  )
  fails('overflow', () => outputs(rule, spell('aaa')), '2 keys', 'limits({ keys })', '"at":2')
})

describe('steps', () => {
  const subsets = detect(
    sequence<Letter, { a: Letter[]; b: Letter }>((s) =>
      s.many('a', 'a', { inner: 'any' }).step('b', 'b'),
    ),
    select('each'),
  )

  test('by default, end all combinations of a long list in an error', () => {
    const explode = () => outputs(subsets, spell(`${'a'.repeat(200)}b`))
    fails('overflow', explode, '5000000 steps', 'limits({ steps })', '"type":"b"')
  })

  test('by default, end a search that finds nothing among all combinations', () => {
    const rule: Rule = sequence((s) =>
      s.many('a', 'a', { inner: 'any' }).step('b', 'b', { where: (_, { a }) => a.length > 200 }),
    )
    fails('overflow', () => outputs(rule, spell(`${'a'.repeat(200)}b`)), 'steps')
  })

  test('leave room for the combinations of a short list', () => {
    expect(outputs(subsets, spell(`${'a'.repeat(12)}b`))).toHaveLength(2 ** 12 - 1)
  })

  test('with a handler, the round emits nothing and the stream goes on', () => {
    const refused: number[] = []
    const rule: Rule = detect(
      sequence((s) => s.many('a', 'a', { inner: 'any' }).step('b', 'b'), { within: 12 }),
      select('each'),
      limits({ steps: 200, onOverflow: (e) => refused.push(e.at) }),
    )
    draws(rule, 'aaaaaaaaaab-----------ab|', '-----------------------m|', { m: 'a@22 b@23' })
    expect(refused).toEqual([10])
  })
})

describe('with 100,000 events waiting, no round takes 100 steps or retests an event', () => {
  const WAITING = 100_000
  let calls = 0
  const is = (type: string) => (e: Letter) => (calls++, e.type === type)
  const [a, b, c] = [is('a'), is('b'), is('c')]
  const within = 10 * WAITING

  test.each<[string, Rule, string]>([
    ['first', sequence({ a, b }, { within }), 'b'],
    ['last', detect(sequence({ a, b }), select('last')), 'b'],
    ['three steps', sequence({ a, b, c }, { within }), 'bc'],
    ['no consumption', detect(sequence({ a, b }), consume('none')), 'b'],
    ['a not', sequence((s) => s.step('a', a).not(c).step('b', b)), 'b'],
    [
      'an optional step',
      sequence((s) => s.step('a', a).step('c', c, { optional: true }).step('b', b)),
      'b',
    ],
    ['a conjunction', conjunction({ a, b }, { within }), 'b'],
  ])('%s', (_, rule, ending) => {
    const events = spell('a'.repeat(WAITING) + ending.repeat(2000))
    calls = 0
    expect(outputs(detect(rule, limits({ steps: 100 }), clock), events)).toHaveLength(2000)
    expect(calls).toBeLessThanOrEqual(3 * events.length)
  })
})

test('refuses bad options', () => {
  refuses(() => detect(pair, limits({ events: -1 })), 'limits: events is -1', '1 or more')
  refuses(() => detect(pair, limits({ event: 5 } as never)), '"event"', '"events"')
  refuses(
    () => detect(pair, limits({ onOverflow: 'drop' as never })),
    'onOverflow',
    'Pass a function',
  )
})
