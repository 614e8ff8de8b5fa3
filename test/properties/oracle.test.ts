import fc from 'fast-check'
import { expect, test } from 'vitest'
import { evaluate } from '../oracle/evaluate.js'
import type { Rule } from '../oracle/rule.js'
import { lines, replay, toOperator } from './engine.js'
import {
  anyRule,
  briefRule,
  denseRule,
  endlessRule,
  plainRule,
  runs,
  simpleRule,
  streams,
} from './generators.js'
import { printable } from './report.js'

// Without a window of time, a deferred result ends at completion, which has no time once run out.
const canRunOut = ({ deferred, contexts }: Rule) =>
  !deferred || contexts.some(({ kind }) => kind !== 'partition' && kind !== 'count')

test.each([
  ['any rule, on short streams', anyRule, streams(4, 11), 2500],
  ['lists and groups with many options', denseRule, streams(4, 10), 1500],
  ['brief rules, on long streams', briefRule, streams(100, 300, [0, 1, 1, 1, 2]), 100],
  ['single steps, with many events waiting', plainRule, streams(80, 160), 40],
  ['steps with no condition, mostly by key', simpleRule, streams(20, 120), 500],
  ['steps with no condition and no limit', endlessRule, streams(10, 40), 300],
])(
  'the engine agrees with brute force: %s',
  (_, rules, events, count) => {
    let tried = 0
    let fruitful = 0
    fc.assert(
      fc.property(rules, events, fc.boolean(), (rule, stream, expires) => {
        const isRunOut = expires && canRunOut(rule)
        const expected = evaluate(rule, stream, isRunOut ? Infinity : stream.at(-1)!.at)
        const actual = replay(toOperator(rule), stream, { atEnd: isRunOut ? 'expire' : 'discard' })
        const [got, wanted] = [lines(rule, actual), lines(rule, expected)]
        if (got.join() !== wanted.join()) expect(got, printable(rule, stream)).toEqual(wanted)
        tried++
        if (expected.length > 0) fruitful++
      }),
      runs(count),
    )
    expect(fruitful / tried).toBeGreaterThan(0.5)
  },
  Infinity,
)
