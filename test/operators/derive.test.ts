import { map } from 'rxjs'
import { cooldown, derive, detect, partitionBy, sequence } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { draws, type Letter, outputs, refuses, spell } from './support/draws.js'

const pair = sequence<Letter, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
const byParity = partitionBy<Letter, number>((e) => e.at % 2)

test('turns each match into a value, with what the contexts before it added', () => {
  const rule = detect(
    pair,
    byParity,
    derive(({ key, start, end }) => ({ key, took: end - start })),
  )
  draws(rule, '-aab--b|', '---m--n|', { m: { key: 1, took: 2 }, n: { key: 0, took: 4 } })
})

test('later contexts leave its result alone, even one shaped like a match', () => {
  const lookalike = Object.freeze({ events: {}, start: 0, end: 0, time: 0, detectedAt: 0 })
  const [result] = outputs(
    detect(
      pair,
      derive(() => lookalike),
      byParity,
    ),
    spell('a-b'),
  )
  expect(result).toBe(lookalike)
})

test('later contexts leave alone a match that it wrapped', () => {
  const [result] = outputs(
    detect(
      pair,
      derive((match) => ({ match })),
      byParity,
    ),
    spell('a-b'),
  )
  expect(result!.match).not.toHaveProperty('key')
})

test("the match's time travels beside the result", () => {
  draws(
    detect(
      pair,
      derive(() => 'seen'),
      cooldown(4),
    ),
    '-ababab|',
    '--m---m|',
    { m: 'seen' },
  )
})

test('takes a plain operator', () => {
  draws(
    detect(
      map((e: Letter) => e.at),
      derive((at) => at * 10),
    ),
    '-a-a|',
    '-x-y|',
    { x: 10, y: 30 },
  )
})

test('a throw goes to the error channel, and ends the subscription', () => {
  const error = new Error('no price')
  const rule = detect(
    pair,
    derive(() => {
      throw error
    }),
  )
  draws(rule, '-ab-ab|', '--#', {}, error)
})

test('refuses what is not a function', () => {
  refuses(() => detect(pair, derive({ type: 'c' } as never)), 'derive', 'Pass a function')
})
