import type { Observable } from 'rxjs'
import { eventStore, stateOf } from 'rxjs-cep'
import { expectTypeOf, test } from 'vitest'
import { type BankEvent, byCustomer } from './bank.js'

const store = eventStore({ timeOf: (e: BankEvent) => e.at, keyOf: (e) => e.customer })

test('a query narrows by type', () => {
  expectTypeOf(store.query()).toEqualTypeOf<BankEvent[]>()
  expectTypeOf(store.query({ type: 'withdrawal' })[0]!.amount).toEqualTypeOf<number>()
  expectTypeOf(store.replay({ type: ['login', 'suspect'] })).toEqualTypeOf<
    Observable<Exclude<BankEvent, { type: 'withdrawal' }>>
  >()
})

test('events whose type is any string stay as they are', () => {
  type Loose = { type: string; at: number }
  const loose = eventStore({ timeOf: (e: Loose) => e.at, retention: { any: '1d' } })
  expectTypeOf(loose.query({ type: 'any' })[0]!.at).toEqualTypeOf<number>()
})

test('a wrong type or key does not compile', () => {
  // @ts-expect-error: misspelt
  store.query({ type: 'withdrawl' })
  // @ts-expect-error: keys are strings
  store.query({ key: 7 })
  // @ts-expect-error: misspelt
  eventStore({ ...byCustomer, retention: { logon: '1d' } })
})

test('a state has the type of its value, and changes are numbers with a start', () => {
  const events = store.query()
  const last = stateOf(events, { kind: 'held', timeOf: (e) => e.at, value: (e) => e.customer })
  expectTypeOf(last.at(0)).toEqualTypeOf<string | undefined>()
  // @ts-expect-error: no initial
  stateOf(events, { kind: 'changes', timeOf: () => 0, value: () => 1 })
  // @ts-expect-error: text can't be added
  stateOf(events, { kind: 'changes', initial: 0, timeOf: () => 0, value: () => 'x' })
})
