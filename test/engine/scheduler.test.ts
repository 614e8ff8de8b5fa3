import { from } from 'rxjs'
import { absence, andThen, conjunction, derive, detect, eventTime, sequence } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { collect } from '../checkpoint/support.js'

interface Step {
  readonly type: string
  readonly due: number
}

test.each([
  ['sequence', sequence<Step, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }, { within: 5 })],
  ['conjunction', conjunction<Step, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }, { within: 5 })],
])("a %s keeps its events apart while atEnd: 'expire' feeds it from an earlier rule", (_, pair) => {
  const steps = Object.entries({ 1: 'a', 2: 'a', 50: 'a', 51: 'a', 52: 'b', 53: 'b', 54: 'b' })
  const matches = from(steps.map(([due, type]): Step => ({ type, due: Number(due) }))).pipe(
    detect(
      absence({ after: () => true, missing: () => false, within: (step) => step.due }),
      derive(({ events }) => events.after),
      andThen(pair),
      eventTime(() => 0, { atEnd: 'expire' }),
    ),
  )
  expect(collect(matches).map(({ start, end }) => [start, end])).toEqual([
    [50, 52],
    [51, 53],
  ])
})
