import { expect, test } from 'vitest'
import { latestByKey } from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'

const [A, B, C] = [
  { key: 1, n: 1 },
  { key: 2, n: 2 },
  { key: 1, n: 0 },
]
const table = (...rows: { key: unknown }[]) => new Map(rows.map((row) => [row.key, row]))

test('starts empty, and emits a new table for each match', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('--A--B--C-|', { A, B, C })
    expectObservable(source.pipe(latestByKey())).toBe('0-1--2--3-|', {
      0: table(),
      1: table(A),
      2: table(A, B),
      3: table(C, B),
    })
    expectSubscriptions(source.subscriptions).toBe('^---------!')
  })
})

test('until takes a key out, and changes nothing if it is not in', () => {
  marbles(({ hot, expectObservable }) => {
    const tables = hot('-C-A-C-|', { A, C }).pipe(latestByKey({ until: ({ n }) => n === 0 }))
    expectObservable(tables).toBe('0--1-0-|', { 0: table(), 1: table(A) })
  })
})

test('every gathers changes into one table, and loses none at the end', () => {
  marbles(({ hot, expectObservable }) => {
    const tables = hot('-AB----C|', { A, B, C }).pipe(latestByKey({ every: 3 }))
    expectObservable(tables).toBe('0---2-----(3|)', { 0: table(), 2: table(A, B), 3: table(C, B) })
  })
})

test('compares keys by value, and keeps their order', () => {
  const rows = [1, 2, 1].map((id, n) => [n, { id, n }] as const)
  const tables = timeline(
    latestByKey({ by: ({ id }: { id: number; n: number }) => ['a', id] }),
    rows,
  )
  expect([...tables.at(-1)![1]]).toEqual([
    [['a', 1], { id: 1, n: 2 }],
    [['a', 2], { id: 2, n: 1 }],
  ])
})

test('fails on a match with no key', () => {
  expect(() => timeline(latestByKey(), [[0, {} as never]])).toThrow(/key is undefined.*partitionBy/)
})

test('passes the stock checks', () => {
  checkOperator(latestByKey(), [A, B, C])
})

test.each([
  [{ by: 'id' }, /by is "id"/],
  [{ every: 'often' }, /every is "often"/],
])('refuses %j', (options, message) => {
  expect(() => latestByKey(options as never)).toThrow(message)
})
