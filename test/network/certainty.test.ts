import type { Monoid } from 'fp-ts/lib/Monoid.js'
import { map, type OperatorFunction } from 'rxjs'
import {
  andThen,
  certainty,
  certaintyOf,
  type CertaintyOptions,
  conjunction,
  derive,
  detect,
  type Match,
  network,
  type NetworkBuilder,
  sequence,
  threshold,
} from 'rxjs-cep'
import { checkOperator } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { type Event, named, over, rename } from './support.js'

const event = (type: string, certainty?: number): Event => ({ type, at: 0, certainty })
const weakest: Monoid<number> = { concat: Math.min, empty: 1 }
const fire: OperatorFunction<Event, Match> = conjunction({ smoke: 'smoke', heat: 'heat' })
const signs = [event('smoke', 0.9), event('heat', 0.8)]
const certainties = (input: Event[], options?: CertaintyOptions<Event>): number[] =>
  over(input, detect(fire, certainty(options))).map((match) => +match.certainty.toFixed(9))

test("is the product of the events' certainties and the rule's confidence", () => {
  expect(certainties(signs)).toEqual([0.72])
  expect(certainties(signs, { confidence: 0.5 })).toEqual([0.36])
  expect(certainties([event('smoke'), event('heat', 0)])).toEqual([0])
  expect(certainties([event('smoke'), event('heat')])).toEqual([1])
})

test('takes another field, and another Monoid', () => {
  expect(certainties(signs, { of: (e) => (e.type === 'heat' ? 0.25 : undefined) })).toEqual([0.25])
  expect(certainties(signs, { combine: weakest, confidence: 0.85 })).toEqual([0.8])
})

test('is bounded from below, inclusively and whatever the rounding', () => {
  expect(certainties(signs, { atLeast: 0.73 })).toEqual([])
  expect(certainties([event('smoke', 0.7), event('heat', 0.1)], { atLeast: 0.07 })).toEqual([0.07])
})

test('counts every event of a threshold', () => {
  const input = [0.5, 0.25, 0.5].map((value) => event('a', value))
  expect(over(input, detect(threshold<Event>({ atLeast: 3 }), certainty()))).toMatchObject([
    { certainty: 1 / 16 },
  ])
})

describe('through derived events', () => {
  // a reaches `top` by two paths, and so does the one firing of `base`.
  const diamond = (options: CertaintyOptions<Event> = {}) =>
    network((n: NetworkBuilder<Event>) =>
      n
        .rule(
          'base',
          'source',
          named('B', detect(sequence({ a: 'a' }), certainty({ confidence: 0.5 }))),
        )
        .rule('left', 'base', rename('B', 'L'))
        .rule('right', ['base', 'source'], named('R', sequence({ base: 'B', b: 'b' })))
        .rule(
          'top',
          ['left', 'right', 'source'],
          detect(conjunction({ l: 'L', r: 'R', a: 'a' }), certainty(options)),
        ),
    )
  const input = [event('a', 0.5), event('b', 0.75)]
  const each = (rule: OperatorFunction<Event, { event: unknown }>) =>
    over(input, rule).map((output) => certaintyOf(output.event))

  test('each raw event and each firing counts once', () => {
    expect(each(diamond({ confidence: 0.5 }))).toEqual([1 / 4, 1 / 4, 3 / 16, 3 / 32])
    expect(over(input, diamond()).at(-1)).toMatchObject({
      rule: 'top',
      event: { certainty: 3 / 16 },
    })
  })

  test('of and combine around a network serve every rule that has none', () => {
    const of = (e: Event): number => (e.type === 'a' ? 0.25 : 0.125)
    expect(each(detect(diamond(), certainty({ of, combine: weakest })))).toEqual([
      1 / 4,
      1 / 4,
      1 / 8,
      1 / 8,
    ])
    const product = { concat: (a: number, b: number) => a * b, empty: 1 }
    expect(
      each(detect(diamond({ combine: product }), certainty({ of, combine: weakest }))).at(-1),
    ).toBe(1 / 64)
  })

  test('atLeast around a network bounds its outputs', () => {
    expect(
      over(input, detect(diamond(), certainty({ atLeast: 0.25 }))).map(({ rule }) => rule),
    ).toEqual(['base', 'left'])
  })

  test('a match that is held back reaches no later rule', () => {
    const rule = detect(
      named('F', detect(fire, certainty({ atLeast: 0.5 }))),
      andThen(rename('F', 'G')),
    )
    expect(
      over([event('smoke', 0.5), event('heat', 0.5), ...signs], rule).map(certaintyOf),
    ).toEqual([0.9 * 0.8])
  })

  test('a copied certainty field is not counted again', () => {
    const first = detect(
      fire,
      certainty(),
      derive((m) => event('F', m.certainty)),
    )
    const rule = detect(
      first,
      andThen(map((e) => ({ ...e }))),
      andThen(detect(sequence({ f: 'F' }), certainty())),
    )
    expect(over(signs, rule)).toMatchObject([{ certainty: 0.9 * 0.8 }])
  })

  test("what derive makes keeps the rule's Monoid", () => {
    expect(
      over(signs, named('F', detect(fire, certainty({ combine: weakest })))).map(certaintyOf),
    ).toEqual([0.8])
  })
})

test('an event with a bad certainty goes to onInvalid, or fails the stream', () => {
  const bad = [event('smoke', 90), event('smoke', NaN)]
  const invalid: Event[] = []
  expect(certainties([...bad, ...signs], { onInvalid: (e) => invalid.push(e) })).toEqual([0.72])
  expect(invalid).toEqual(bad)
  expect(() => certainties(bad)).toThrow(/certainty is 90. Give a number from 0 to 1/)
})

test.each([
  [{ confidence: 2 }, /confidence is 2/],
  [{ atLeast: -1 }, /atLeast is -1/],
  [{ combine: Math.min }, /Pass an fp-ts Monoid/],
  [{ of: 'p' }, /of is "p"/],
  [{ min: 1 }, /an option is "min"/],
])('refuses %o', (options, message) => {
  expect(() => certainty(options as never)).toThrow(message)
})

test('passes the stock checks', () =>
  checkOperator(detect(fire, certainty()), [...signs, ...signs]))
