import { only } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

test('passes on what fits, and completes with the source', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-b-a-|')
    expectObservable(source.pipe(only('a'))).toBe('-a---a-|')
    expectSubscriptions(source.subscriptions).toBe('^------!')
  })
})

test('passes the stock checks', () => {
  checkOperator(
    only((e: { n: number }) => e.n > 1),
    [{ n: 1 }, { n: 2 }, { n: 3 }],
  )
})

test('refuses what is no operand', () => {
  expect(() => only(5 as never)).toThrow(/only: the argument is 5/)
})
