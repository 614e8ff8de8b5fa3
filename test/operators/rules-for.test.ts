import { from, lastValueFrom, toArray } from 'rxjs'
import {
  absence,
  consume,
  detect,
  eventTime,
  partitionBy,
  rulesFor,
  select,
  sequence,
} from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

type Order = { type: 'ordered' | 'paid' | 'cancelled'; id: number; at: number }
const rule = rulesFor<Order>()

const orders: Order[] = [
  { type: 'ordered', id: 1, at: 0 },
  { type: 'ordered', id: 2, at: 1 },
  { type: 'cancelled', id: 1, at: 2 },
  { type: 'paid', id: 3, at: 20 },
]

test('a rule takes further contexts and a clock', async () => {
  const unpaid = rule(absence({ after: 'ordered', missing: ['paid', 'cancelled'], within: 10 }))
  const perOrder = rule(
    unpaid,
    partitionBy((e) => e.id),
  )
  const replayed = detect(
    perOrder,
    eventTime((e) => e.at),
  )
  const found = await lastValueFrom(from(orders).pipe(replayed, toArray()))
  expect(found.map(({ key, end }) => [key, end])).toEqual([[2, 11]])
})

test('a rule takes further policies, which leave the rule itself as it was', () => {
  const pair = rule(sequence({ a: 'ordered', b: ['paid', 'cancelled'] }))
  const ids = (one: typeof pair) =>
    timeline(
      one,
      orders.map((e) => [e.at, e]),
    ).map(([, { events }]) => events.a.id)
  expect(ids(rule(pair, select('last'), consume('none')))).toEqual([2, 2])
  expect(ids(pair)).toEqual([1, 2])
})

test('a pattern given to rulesFor itself is refused', () => {
  expect(() => Reflect.apply(rulesFor, undefined, [sequence({ a: () => true })])).toThrow(
    'rulesFor takes no argument',
  )
})
