import { map, of } from 'rxjs'
import {
  consume,
  deferred,
  derive,
  detect,
  eventTime,
  limits,
  maxMatches,
  partitionBy,
  select,
  sequence,
  tumblingWindow,
} from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { draws, type Letter, refuses, type Rule } from './support/draws.js'

const pair = sequence<Letter, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
const byParity = partitionBy<Letter, number>((e) => e.at % 2)

test('with only a pattern, is that pattern', () => {
  draws(detect(pair), '-a-b|', '---m|', { m: 'a b' })
})

test('applies its arguments from left to right', () => {
  draws(detect(pair, maxMatches(1), byParity), '-aabb-a-b|', '---mn----|', {
    m: { key: 1 },
    n: { key: 0 },
  })
  draws(detect(pair, byParity, maxMatches(1)), '-aabb-a-b|', '---m-----|', { m: { key: 1 } })
})

test('does not change the pattern that it wraps', () => {
  draws(detect(pair, select({ a: 'last' })), '-aab|', '---m|', { m: 'a@2 b' })
  draws(pair, '-aab|', '---m|', { m: 'a@1 b' })
})

test('can wrap its own result', () => {
  draws(detect(detect(pair, consume('none')), byParity), '-abb-b|', '---m-m|', {
    m: { key: 1, start: 1 },
  })
})

test('takes a plain operator as the pattern', () => {
  draws(
    detect(
      map((_, index) => index),
      byParity,
    ),
    '-aaaa|',
    '-xxyy|',
    { x: 0, y: 1 },
  )
})

describe('refuses, when it is built,', () => {
  const clock = eventTime<Letter>((e) => e.at)

  test.each<[string, (rule: never) => Rule]>([
    ['select', select('each')],
    ['consume', consume('none')],
    ['deferred', deferred()],
    ['limits', limits({ events: 5 })],
  ])('%s after a context', (name, policy) => {
    const remedy = 'Move it before every context'
    refuses(
      () => policy(detect(pair, byParity) as never),
      `${name} comes after partitionBy`,
      remedy,
    )
    refuses(
      () => policy(detect(pair, tumblingWindow({ size: 5 })) as never),
      'tumblingWindow',
      remedy,
    )
  })

  test('a context after eventTime', () => {
    refuses(() => detect(pair, clock, byParity), 'partitionBy', 'eventTime')
  })

  test('a second partitionBy', () => {
    refuses(() => detect(pair, byParity, byParity), 'partitionBy', 'array')
  })

  test('a policy after derive, or twice', () => {
    refuses(
      () =>
        detect(
          pair,
          derive((m) => m),
          consume('none'),
        ),
      'consume comes after derive',
      'Move it',
    )
    refuses(
      () => detect(pair, select('each'), select('last')),
      'select is applied twice',
      'Write one',
    )
  })

  test('a context that is put straight into pipe', () => {
    refuses(() => of().pipe(pair, byParity as never), 'partitionBy', 'in detect(pattern, …)')
  })

  test('a pattern or a plain operator that does not come first', () => {
    refuses(() => detect(byParity as never, pair as never), 'argument 2', 'Put the pattern first')
    refuses(() => detect(pair, byParity, pair as never), 'argument 3', 'andThen')
    refuses(() => detect(pair, map((m) => m) as never), 'argument 2', 'andThen')
  })

  test('but leaves the error of a wrapper of your own as it is', () => {
    const error = new TypeError('mine')
    expect(() =>
      detect(pair, () => {
        throw error
      }),
    ).toThrow(error)
  })

  test('an argument that is no operator', () => {
    refuses(() => detect(undefined as never), 'the pattern', 'Pass a function')
    refuses(() => detect(pair, byParity, {} as never), 'argument 3', 'Pass a function')
  })
})
