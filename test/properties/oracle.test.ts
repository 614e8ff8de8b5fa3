import fc from 'fast-check'
import { expect, test } from 'vitest'
import { evaluate } from '../oracle/evaluate.js'
import { calendarCases, chainRule, intervalRule, windowedRule } from './context-generators.js'
import { replay, toOperator } from './engine.js'
import {
  anyRule,
  briefRule,
  denseRule,
  endlessRule,
  plainRule,
  runs,
  simpleRule,
  streams,
  tiedRule,
} from './generators.js'
import { canRunOut, comparable } from './lines.js'
import { printable } from './report.js'

test.each([
  ['any rule, on short streams', fc.tuple(anyRule, streams(4, 11)), 2500],
  ['lists and groups with many options', fc.tuple(denseRule, streams(4, 10)), 1500],
  ['brief rules, on long streams', fc.tuple(briefRule, streams(100, 300, [0, 1, 1, 1, 2])), 100],
  ['single steps, with many events waiting', fc.tuple(plainRule, streams(80, 160)), 40],
  ['steps with no condition, mostly by key', fc.tuple(simpleRule, streams(20, 120)), 500],
  ['steps with no condition and no limit', fc.tuple(endlessRule, streams(10, 40)), 300],
  ['deadlines that tie', fc.tuple(tiedRule, streams(5, 12, [0, 1, 1, 1, 2])), 1200],
  [
    'event and state windows, and windows in windows',
    fc.tuple(windowedRule, streams(10, 24)),
    1200,
  ],
  ['calendar windows, where the clocks change', calendarCases, 300],
  ['chains of rules', fc.tuple(chainRule, streams(16, 28)), 1000],
  ['intervals', fc.tuple(intervalRule, streams(12, 20)), 600],
])(
  'the engine agrees with brute force: %s',
  (_, cases, count) => {
    let tried = 0
    let fruitful = 0
    fc.assert(
      fc.property(cases, fc.boolean(), ([rule, stream], expires) => {
        const isRunOut = expires && canRunOut(rule)
        const expected = evaluate(rule, stream, isRunOut ? Infinity : stream.at(-1)!.at)
        const actual = replay(toOperator(rule), stream, { atEnd: isRunOut ? 'expire' : 'discard' })
        const [got, wanted] = comparable(rule, actual, expected)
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
