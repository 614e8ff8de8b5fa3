import fc from 'fast-check'
import { concatWith, from, NEVER, type OperatorFunction } from 'rxjs'
import { checkpoint, detect, eventTime, matchRecognize, partitionBy, type RowMatch } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { collect, type MemoryStore, memoryStore } from '../checkpoint/support.js'
import { runs } from '../properties/generators.js'
import { backtrack, type Timed } from './backtracking.js'
import { rules, shapes, streams, toOperator, toRule } from './generators.js'

type Found = RowMatch<unknown, { name: string; event: Timed }>
type Rule = OperatorFunction<Timed, Found>

/** One run of a program, which is stopped after these events unless it `completes`. */
function run(rule: Rule, store: MemoryStore, events: Timed[], completes: boolean): Found[] {
  const source = completes ? from(events) : from(events).pipe(concatWith(NEVER))
  return collect(
    source.pipe(
      detect(
        rule,
        eventTime((e) => e.at),
        checkpoint(store),
      ),
    ),
  )
}

const at = (...times: number[]): Timed[] => times.map((time) => ({ v: 0, at: time }))
const times = ({ all }: Found) => all.map(({ event }) => event.at).join(' ')
const burst = (within: number): Rule => matchRecognize({ pattern: 'a{2,}', within })

test('a rule that is restarted anywhere finds the matches of backtracking', () => {
  const drawn = rules(shapes(2), Infinity, 3, 6)
  fc.assert(
    fc.property(drawn, streams(12), fc.nat(12), (rule, stream, cut) => {
      const events = stream.map((event, index) => ({ ...event, index }))
      const store = memoryStore()
      const found = [
        ...run(toOperator(rule), store, events.slice(0, cut), false),
        ...run(toOperator(rule), store, events.slice(cut), true),
      ]
      expect(found.map(({ all }) => [all[0]!.event, all.map(({ name }) => name).join('')])).toEqual(
        backtrack(toRule(rule), events).map(([first, names]) => [events[first], names]),
      )
    }),
    runs(120),
  )
})

test.each([
  ['longer', 20, ['0 1 2 3 4 5 6 12']],
  ['endless', Infinity, ['0 1 2 3 4 5 6 12']],
  ['shorter', 3, ['0 1 2', '3 4 5']],
])('held events are matched under a within that is now %s', (_, within, expected) => {
  const store = memoryStore()
  expect(run(burst(10), store, at(0, 1, 2, 3, 4, 5, 6), false)).toEqual([])
  expect(run(burst(within), store, at(12), true).map(times)).toEqual(expected)
})

test('held events that a changed condition makes a match do not wait for their key', () => {
  const until = (last: number): Rule =>
    detect(
      matchRecognize({ pattern: 'a+? b', define: { b: (e) => e.at >= last } }),
      partitionBy((e) => e.v),
    )
  const store = memoryStore()
  expect(run(until(9), store, at(0, 1, 2), false)).toEqual([])
  expect(run(until(2), store, [{ v: 1, at: 3 }], false).map(times)).toEqual(['0 1 2'])
})

test('a limit can be added to a rule that had none', () => {
  const store = memoryStore()
  run(burst(Infinity), store, at(0, 1, 2, 3), false)
  expect(run(burst(2), store, at(9), false).map(times)).toEqual(['0 1', '2 3'])
})

test('keys whose deadlines tie are decided in the order of their first events, also after a restart', () => {
  const rule: Rule = detect(
    burst(5),
    partitionBy((e) => e.v),
  )
  const events = [2, 1, 3, 3, 1, 2].map((v, index) => ({ v, at: index < 3 ? 0 : 1 }))
  const store = memoryStore()
  run(rule, store, events, false)
  expect(run(rule, store, at(9), false).map(({ all }) => all[0]!.event.v)).toEqual([2, 1, 3])
})

test('the spelling of a pattern may change, but not its shape', () => {
  const saved = (): MemoryStore => {
    const store = memoryStore()
    run(matchRecognize({ pattern: 'a b+', define: { a: { v: 0 } } }), store, at(0, 1), false)
    return store
  }
  const respelt: Rule = matchRecognize({
    skip: 'past-last',
    define: { a: { v: 0 } },
    pattern: '(a) b{1,}',
  })
  expect(run(respelt, saved(), at(2), true).map(times)).toEqual(['0 1 2'])
  for (const changed of [
    matchRecognize({ pattern: 'a b*', define: { a: { v: 0 } } }),
    matchRecognize({ pattern: 'a b+', define: { b: { v: 0 } } }),
    matchRecognize({ pattern: 'a b+', define: { a: { v: 1 } } }),
    matchRecognize({ pattern: 'a b+', define: { a: { v: 0 } }, skip: 'next' }),
  ] satisfies Rule[]) {
    expect(() => run(changed, saved(), at(2), true)).toThrow(/matchRecognize/)
  }
})
