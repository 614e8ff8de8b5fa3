import fc from 'fast-check'
import { concatWith, from, NEVER } from 'rxjs'
import { checkpoint, eventTime, explain, monitor } from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { collect, memoryStore } from '../checkpoint/support.js'
import { evaluate, type Result } from '../oracle/evaluate.js'
import type { Event } from '../oracle/rule.js'
import { deeplyNestedRule, negatedRule, nestedRule } from './composed-generators.js'
import { replay, toOperator } from './engine.js'
import { runs, streams } from './generators.js'
import { comparable, line } from './lines.js'
import { printable } from './report.js'

describe.each([
  ['a not before or after the steps', negatedRule, streams(5, 12), 500],
  ['rules as operands', nestedRule, streams(6, 11), 400],
  ['rules in rules in rules', deeplyNestedRule, streams(6, 9), 80],
])('%s', (_, rules, events, count) => {
  test(
    'the engine agrees with brute force',
    () => {
      let tried = 0
      let fruitful = 0
      fc.assert(
        fc.property(rules, events, fc.boolean(), (rule, stream, expires) => {
          const expected = evaluate(rule, stream, expires ? Infinity : stream.at(-1)!.at)
          const actual = replay(toOperator(rule), stream, { atEnd: expires ? 'expire' : 'discard' })
          const [got, wanted] = comparable(rule, actual, expected)
          if (got.join() !== wanted.join()) expect(got, printable(rule, stream)).toEqual(wanted)
          tried++
          if (expected.length > 0) fruitful++
        }),
        runs(count),
      )
      expect(fruitful / tried).toBeGreaterThan(0.3)
    },
    Infinity,
  )

  test(
    'restarts from checkpoints, explained or not, change nothing, and nothing is held at the end',
    () => {
      fc.assert(
        fc.property(rules, events, (rule, stream) => {
          const health = monitor()
          const plain = toOperator(rule)
          const clock = eventTime((e: Event) => e.at)
          const store = memoryStore()
          const results = stream.flatMap((event, index) => {
            const isLast = index === stream.length - 1
            const watched = health(index % 2 === 0 ? plain : explain<Event>(() => {})(plain))
            const source = isLast ? from([event]) : from([event]).pipe(concatWith(NEVER))
            return collect(source.pipe(checkpoint<Event, Result>(store)(clock(watched))))
          })
          const [got, wanted] = [
            (results as unknown as Result[]).map(line),
            replay(plain, stream).map(line),
          ]
          if (got.join() !== wanted.join()) expect(got, printable(rule, stream)).toEqual(wanted)
          expect(health.figures().events).toBe(0)
        }),
        runs(count / 8),
      )
    },
    Infinity,
  )
})
