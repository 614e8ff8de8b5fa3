import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type Timed, TimeQueue } from '../../src/engine/time-queue.js'
import { SEEDED } from '../contexts/support.js'

test('gives items up as a sorted list would', () => {
  const item = fc.record({ wait: fc.oneof(fc.constant(9), fc.nat(9)), rank: fc.nat(1) })
  const step = fc.oneof(item, item, fc.constant('shift' as const))
  const steps = fc.array(step, { maxLength: 600, size: 'max' })
  const check = fc.property(steps, (list) => {
    const queue = new TimeQueue<Timed>()
    const sorted: Timed[] = []
    const found: unknown[] = []
    const expected: unknown[] = []
    const shift = () => {
      const first = queue.peek()
      if (first) queue.shift(first)
      found.push([first, queue.size])
      expected.push([sorted.shift(), sorted.length])
    }
    list.forEach((next, order) => {
      if (next === 'shift') return shift()
      const timed = { at: (order >> 1) + next.wait, rank: next.rank, order, later: undefined }
      queue.push(timed)
      sorted.push(timed)
      sorted.sort((a, b) => a.at - b.at || a.rank - b.rank)
      if (order === 500) queue.reset(queue.items())
    })
    while (sorted.length > 0) shift()
    expect(found).toEqual(expected)
  })
  fc.assert(check, { ...SEEDED, numRuns: 60 })
})
