import fc from 'fast-check'
import { inclusive, matchRecognize } from 'rxjs-cep'
import { namesIn, type Rule, type Shape, type Timed, write } from './backtracking.js'
import { type Condition, toDefine } from './conditions.js'

const name = fc.constantFrom('a', 'b', 'c', 'd')
const level = fc.integer({ min: 0, max: 4 })
const counts = fc.constantFrom(
  ...[
    [0, Infinity],
    [1, Infinity],
    [1, Infinity],
    [2, Infinity],
    [0, 1],
    [2, 2],
    [0, 2],
    [1, 3],
    [2, 3],
  ],
)

export function shapes(depth: number): fc.Arbitrary<Shape> {
  if (depth === 0) return name
  const inner = shapes(depth - 1)
  const parts = (part: fc.Arbitrary<Shape>) => fc.array(part, { minLength: 2, maxLength: 3 })
  const repeat = fc
    .tuple(inner, counts, fc.constantFrom(true, true, false))
    .map(([repeat, [min, max], greedy]) => ({ repeat, min: min!, max: max!, greedy }))
  return fc.oneof(
    { arbitrary: name, weight: 1 },
    { arbitrary: repeat, weight: 4 },
    { arbitrary: parts(inner).map((row) => ({ row })), weight: 3 },
    { arbitrary: parts(inner).map((either) => ({ either })), weight: 2 },
    { arbitrary: parts(shapes(Math.min(depth - 1, 1))).map((permute) => ({ permute })), weight: 1 },
  )
}

function conditions(names: string[], readsLists: boolean) {
  const other = fc.constantFrom(...names)
  const plain = [
    fc.tuple(fc.constantFrom('atLeast', 'atMost'), level),
    fc.tuple(fc.constantFrom('abovePrevious', 'belowPrevious')),
    fc.constant(undefined),
  ]
  const listed = [
    fc.tuple(fc.constantFrom('aboveLast', 'atMostFirst'), other),
    fc.tuple(fc.constantFrom('fewerThan', 'sumAtMost'), other, fc.integer({ min: 1, max: 9 })),
  ]
  const condition = fc.oneof(...plain, ...(readsLists ? listed : []))
  return fc
    .tuple(...names.map(() => condition))
    .map((all) => all.flatMap((one, i) => (one ? [[names[i], one]] : [])))
    .map((entries) => Object.fromEntries(entries) as Record<string, Condition>)
}

/** A rule as plain data, so that a counterexample can be read. */
export type Drawn = Omit<Rule, 'define'> & { conditions: Record<string, Condition> }

export function rules(shape: fc.Arbitrary<Shape>, ...limits: number[]): fc.Arbitrary<Drawn> {
  return fc.tuple(shape, fc.boolean()).chain(([shape, readsLists]) => {
    const own = fc.constantFrom(...namesIn(shape))
    return fc.record({
      shape: fc.constant(shape),
      conditions: conditions(namesIn(shape), readsLists),
      skip: fc.oneof(
        fc.constantFrom('past-last', 'next'),
        fc.oneof(
          own.map((first) => ({ first })),
          own.map((last) => ({ last })),
        ),
      ),
      within: fc.constantFrom(...limits),
      inclusive: fc.boolean(),
    })
  })
}

export function streams(maxLength: number): fc.Arbitrary<Timed[]> {
  return fc
    .array(fc.tuple(fc.constantFrom(0, 1, 1, 1, 2), level), {
      minLength: maxLength / 2,
      maxLength,
      size: 'max',
    })
    .map((steps) => {
      let at = 0
      return steps.map(([gap, v]) => ({ v, at: (at += gap) }))
    })
}

export function toRule({ conditions, ...rest }: Drawn): Rule {
  return { ...rest, define: toDefine(conditions) }
}

export function toOperator({ shape, conditions, skip, within, inclusive: isInclusive }: Drawn) {
  return matchRecognize<Timed, string, ReturnType<typeof toDefine>>({
    pattern: write(shape),
    define: toDefine(conditions),
    skip,
    within: isInclusive ? inclusive(within) : within,
  })
}
