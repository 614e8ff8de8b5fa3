import fc from 'fast-check'
import { expect, test } from 'vitest'
import { evaluate } from '../oracle/evaluate.js'
import { lines, replay, toOperator } from './engine.js'
import { anyRule, briefRule, denseRule, plainRule, runs, streams } from './generators.js'

test.each([
  ['any rule, on short streams', anyRule, streams(4, 11), 4000],
  ['lists and groups with many options', denseRule, streams(4, 10), 2000],
  ['brief rules, on long streams', briefRule, streams(100, 300, [0, 1, 1, 1, 2]), 100],
  ['single steps, with many events waiting', plainRule, streams(80, 160), 40],
])(
  'the engine agrees with brute force: %s',
  (_, rules, events, count) => {
    let tried = 0
    let fruitful = 0
    fc.assert(
      fc.property(rules, events, fc.boolean(), (rule, stream, expires) => {
        // With no window of time, a deferred result ends at completion, which has no time once it is run out.
        const isRunOut =
          expires &&
          (!rule.deferred ||
            rule.contexts.some((c) => c.kind !== 'partition' && c.kind !== 'count'))
        const expected = evaluate(rule, stream, isRunOut ? Infinity : stream.at(-1)!.at)
        const actual = replay(toOperator(rule), stream, { atEnd: isRunOut ? 'expire' : 'discard' })
        expect(lines(rule, actual)).toEqual(lines(rule, expected))
        tried++
        if (expected.length > 0) fruitful++
      }),
      runs(count),
    )
    expect(fruitful / tried).toBeGreaterThan(0.5)
  },
  Infinity,
)
