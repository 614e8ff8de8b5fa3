import fc from 'fast-check'
import { timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import { runs } from '../properties/generators.js'
import { type Answer, backtrack, type Timed, write } from './backtracking.js'
import { type Drawn, rules, shapes, streams, toOperator, toRule } from './generators.js'

function answers(rule: Drawn, events: Timed[]): Answer[] {
  const arrivals = events.map((event) => [event.at, event] as const)
  return timeline(toOperator(rule), arrivals).map(([time, { all }]) => [
    events.indexOf(all[0]!.event),
    all.map(({ name }) => name).join(''),
    time,
  ])
}

// A loop that is followed by something keeps attempts waiting until their time runs out.
const waiting = fc
  .tuple(shapes(1), shapes(1), shapes(1), fc.boolean())
  .map(([head, repeat, tail, greedy]) => ({
    row: [head, { repeat, min: 1, max: Infinity, greedy }, tail],
  }))

test.each([
  ['nested patterns', rules(shapes(3), Infinity, Infinity, 3, 5), streams(8), 1000],
  ['small patterns on longer streams', rules(shapes(2), 2, 4, 6), streams(40), 400],
  ['attempts that outlast within', rules(waiting, 3, 4, 6), streams(40), 400],
])(
  'the matches, and when they are emitted, are those of backtracking: %s',
  (_, drawn, events, count) => {
    let fruitful = 0
    let tried = 0
    fc.assert(
      fc.property(drawn, events, (rule, stream) => {
        const expected = backtrack(toRule(rule), stream)
        expect(answers(rule, stream), write(rule.shape)).toEqual(expected)
        tried++
        if (expected.length > 0) fruitful++
      }),
      runs(count),
    )
    expect(fruitful / tried).toBeGreaterThan(0.4)
  },
)
