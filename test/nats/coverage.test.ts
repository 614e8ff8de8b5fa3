import { expect, it } from 'vitest'
import { Coverage } from '../../src/nats/coverage.js'

it.each([
  ['nothing has left', [6, 9], 1, undefined],
  ['only what was read has left', [6, 7], 8, undefined],
  ['messages left before they were read', [9], 9, { from: 6, to: 8 }],
  ['everything has left', [], 21, { from: 6, to: 20 }],
  ['messages left in the middle of a pull', [6, 7, 12, 13], 14, { from: 8, to: 11 }],
])('after message 5, when %s', (_, read, first, gap) => {
  const coverage = new Coverage(5)
  for (const sequence of read) coverage.read(sequence)
  expect(coverage.check(first, 20, false)).toEqual(gap)
  expect(coverage.check(first, 20, false)).toBeUndefined()
})

it('vouches only for what was stored before the consumer was drained', () => {
  const coverage = new Coverage(5)
  coverage.check(1, 20, false)
  coverage.check(1, 30, true)
  expect(coverage.check(31, 30, false)).toEqual({ from: 21, to: 30 })
})
