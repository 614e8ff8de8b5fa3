import fc from 'fast-check'
import { absence, inclusive, partitionBy } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { type Absence, unanswered } from '../oracle/absence.js'
import type { Event, Limit } from '../oracle/rule.js'
import { type Operator, replay } from './engine.js'
import { runs, streams } from './generators.js'
import { laws } from './laws.js'
import { line } from './lines.js'

const any: fc.Arbitrary<Absence> = fc.record({
  after: fc.constantFrom<Absence['after']>(
    (e) => e.type === 'a',
    (e) => e.type !== 'b',
  ),
  missing: fc.constantFrom<Absence['missing']>(
    (e) => e.type === 'b',
    (e) => e.type === 'c',
    (e) => e.v === 0,
  ),
  within: fc.oneof(
    fc.integer({ min: 1, max: 8 }),
    fc.record({ inclusive: fc.nat(8) }),
    fc.constantFrom<Absence['within']>(
      (e) => 7 - 2 * e.v,
      (e) => (e.v % 2 === 0 ? 3 : { inclusive: e.v }),
    ),
  ),
  where: fc.constantFrom<Absence['where']>(undefined, undefined, (e, { after }) => e.v >= after.v),
  keyed: fc.boolean(),
})

const toLimit = (limit: Limit) => (typeof limit === 'number' ? limit : inclusive(limit.inclusive))

function build({ after, missing, within, where, keyed }: Absence): Operator {
  const rule: Operator = absence<Event>({
    after,
    missing,
    within: typeof within === 'function' ? (e) => toLimit(within(e)) : toLimit(within),
    ...(where && { where }),
  })
  return keyed ? (partitionBy<Event, string>((e) => e.key)(rule) as Operator) : rule
}

test('the engine agrees with brute force', { timeout: Infinity }, () => {
  const sizes: number[] = []
  fc.assert(
    fc.property(any, streams(5, 100), fc.boolean(), (rule, stream, expires) => {
      const expected = unanswered(rule, stream, expires ? Infinity : stream.at(-1)!.at)
      const actual = replay(build(rule), stream, { atEnd: expires ? 'expire' : 'discard' })
      expect(actual.map(line)).toEqual(expected.map(line))
      sizes.push(expected.length)
    }),
    runs(600),
  )
  expect(sizes.filter((size) => size > 0).length / sizes.length).toBeGreaterThan(0.5)
})

const unkeyed = any.map((rule) => ({ ...rule, keyed: false }))
laws({ any, unkeyed, bounded: unkeyed, build }, 40, 150)
