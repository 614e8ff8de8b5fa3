// An explained rule takes the general search, and any other plain one a machine of its own.
import fc from 'fast-check'
import { concatWith, from, NEVER } from 'rxjs'
import { checkpoint, detect, eventTime, explain, monitor, sequence } from 'rxjs-cep'
import { type Marble, timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'
import { collect, memoryStore } from '../checkpoint/support.js'
import { evaluate, type Result } from '../oracle/evaluate.js'
import type { Event } from '../oracle/rule.js'
import { toOperator } from '../properties/engine.js'
import { runs, simpleRule, streams } from '../properties/generators.js'
import { line } from '../properties/lines.js'

test('a plain machine and the general search can take turns on one state', () => {
  const turns = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 4 })
  fc.assert(
    fc.property(simpleRule, streams(20, 60), turns, (rule, stream, lengths) => {
      const quick = eventTime((e: Event) => e.at)(toOperator(rule))
      const general = eventTime((e: Event) => e.at)(explain<Event>(() => {})(toOperator(rule)))
      const store = memoryStore()
      const rest = [...stream]
      const results: Result[] = []
      for (let turn = 0; rest.length > 0; turn++) {
        const part = from(rest.splice(0, lengths[turn] ?? Infinity))
        const source = rest.length > 0 ? part.pipe(concatWith(NEVER)) : part
        const saved = checkpoint<Event, Result>(store)(turn % 2 === 0 ? quick : general)
        results.push(...collect(source.pipe(saved)))
      }
      expect(results.map(line)).toEqual(evaluate(rule, stream, stream.at(-1)!.at).map(line))
    }),
    runs(300),
  )
})

test.each([
  ['a step that nothing awaits', 'bbcc', 0],
  ['a last step that comes too early', 'ac', 1],
  ['a beginning that was negated', 'aaax', 0],
  ['a middle step whose beginning was used', 'abbc', 0],
  // One a and its b are alive; the others are swept each time their number doubles.
  ['dead beginnings behind a living one', `ab${'ax'.repeat(31)}`, 3],
])('a plain sequence does not keep %s', (_, letters, most) => {
  const health = monitor()
  const rule = detect(
    sequence<Marble, object>((s) => s.step('a', 'a').not('x').step('b', 'b').step('c', 'c')),
    health,
  )
  const events = letters.split('').map((type, time) => [time, { type }] as const)
  timeline(rule, events, { complete: false })
  expect(health.figures().events).toBeLessThanOrEqual(most)
})
