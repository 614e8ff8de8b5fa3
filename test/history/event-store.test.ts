import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { from, take, tap } from 'rxjs'
import {
  absence,
  detect,
  eventStore,
  type EventStoreOptions,
  eventTime,
  only,
  partitionBy,
} from 'rxjs-cep'
import { marbles } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { collect } from '../checkpoint/support.js'
import { type BankEvent, byCustomer, DAY, login, suspect, times, withdrawal } from './bank.js'

function storeOf(events: BankEvent[], options?: Partial<EventStoreOptions<BankEvent, string>>) {
  const store = eventStore({ ...byCustomer, ...options })
  for (const event of events) store.append(event)
  return store
}

describe('a query', () => {
  const events = [login(30), withdrawal(10), login(20, 'c2'), suspect(20), withdrawal(40, 'c2')]
  const store = storeOf(events)

  test('gives the events themselves by time, with ties in order of appending', () => {
    expect(store.query().map((event) => events.indexOf(event))).toEqual([1, 2, 3, 0, 4])
    expect(store.query({ order: 'arrival' })).toEqual(events)
  })

  test('narrows by key and by type', () => {
    expect(times(store.query({ key: 'c2' }))).toEqual([20, 40])
    expect(times(store.query({ key: 'c1', type: 'login' }))).toEqual([30])
    expect(times(store.query({ type: ['suspect', 'withdrawal', 'suspect'] }))).toEqual([10, 20, 40])
    expect(store.query({ key: 'c3' })).toEqual([])
    expect(store.query({ type: [] })).toEqual([])
  })

  test('includes from and excludes to', () => {
    expect(times(store.query({ from: 20, to: 40 }))).toEqual([20, 20, 30])
    expect(times(store.query({ from: new Date(21) }))).toEqual([30, 40])
    expect(times(store.query({ last: '20ms', to: 30 }))).toEqual([10, 20, 20])
  })

  test('gives a list that the caller may change', () => {
    store.query({ key: 'c1', type: 'login' }).pop()
    expect(store.query({ key: 'c1', type: 'login' })).toHaveLength(1)
  })

  test('compares array keys by value, and finds an event with no key only among all', () => {
    const keyed = eventStore({
      timeOf: (e: BankEvent) => new Date(e.at),
      keyOf: (e) => (e.type === 'suspect' ? undefined : [e.customer, e.type]),
    })
    for (const event of events) keyed.append(event)
    expect(times(keyed.query({ key: ['c2', 'login'] }))).toEqual([20])
    expect(keyed.query({ key: ['c1', 'suspect'] })).toEqual([])
    expect(keyed.query()).toHaveLength(5)
  })
})

describe('as of a past moment', () => {
  test('a query sees only what had arrived by then', () => {
    const store = eventStore(byCustomer)
    store.append(withdrawal(10), { arrivedAt: 11 })
    store.append(withdrawal(5), { arrivedAt: new Date(50) })
    expect([10, 11, 49, 50].map((asOf) => times(store.query({ asOf })))).toEqual([
      [],
      [10],
      [10],
      [5, 10],
    ])
  })

  test('arrival is the time of appending, which marbles control', () => {
    const store = eventStore(byCustomer)
    const values = { a: login(1), b: login(0) }
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('--a---b|', values).pipe(tap(store.append))).toBe('--a---b|', values)
    })
    expect([1, 2, 5, 6].map((asOf) => store.query({ asOf }).length)).toEqual([0, 1, 1, 2])
  })
})

describe('retention', () => {
  test('is per type, and ends exactly that long after the event', () => {
    const store = storeOf([login(0), withdrawal(0), suspect(0)], {
      retention: { login: '1d', withdrawal: '30d' },
    })
    const leftAt = (now: number) => {
      store.append(suspect(now, 'other'))
      return store.query({ key: 'c1' }).map(({ type }) => type)
    }
    expect(leftAt(DAY - 1)).toEqual(['login', 'withdrawal', 'suspect'])
    expect(leftAt(DAY)).toEqual(['withdrawal', 'suspect'])
    expect(leftAt(30 * DAY)).toEqual(['suspect'])
    expect(store.size()).toBe(4)
  })

  test('has a default for the other types', () => {
    const store = storeOf([login(0), suspect(0), login(10)], {
      retention: { suspect: Infinity },
      defaultRetention: 10,
    })
    expect(store.query()).toEqual([suspect(0), login(10)])
  })

  test('append says when an event is already too old', () => {
    const store = storeOf([login(100)], { defaultRetention: 10 })
    expect([store.append(login(90)), store.append(login(91))]).toEqual([false, true])
    expect(times(store.query())).toEqual([91, 100])
  })

  test('an event from the far future expires nothing', () => {
    const store = eventStore({ ...byCustomer, defaultRetention: '1d' })
    store.append(login(5), { arrivedAt: 5 })
    store.append(login(1000 * DAY), { arrivedAt: 6 })
    expect(store.size()).toBe(2)
  })

  test('frees what has expired', async () => {
    setFlagsFromString('--expose-gc')
    const gc = runInNewContext('gc') as () => void
    const store = eventStore({ ...byCustomer, defaultRetention: 10 })
    const references = Array.from({ length: 20_000 }, (_, at) => {
      const event = login(at, `c${at}`)
      store.append(event)
      return new WeakRef(event)
    })
    await new Promise((resolve) => setTimeout(resolve))
    gc()
    expect(references.filter((reference) => reference.deref()).length).toBeLessThan(2000)
    expect(store.size()).toBe(10)
  })
})

test('any query equals a filter over the list of all events', () => {
  const type = fc.constantFrom('login', 'suspect')
  const customer = fc.constantFrom('c1', 'c2')
  const step = fc.record({ type, customer, at: fc.nat(40), arrivedAt: fc.nat(40) })
  const asked = fc.record(
    { type, key: customer, from: fc.nat(20), asOf: fc.nat(40) },
    { requiredKeys: [] },
  )
  let found = 0
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 40, size: 'max' }),
      asked,
      fc.nat(25),
      (steps, query, more) => {
        const store = eventStore({ ...byCustomer, retention: { login: 12 } })
        for (const event of steps) store.append(event, { arrivedAt: event.arrivedAt })
        const newest = Math.max(...steps.map((e) => Math.min(e.at, e.arrivedAt)))
        const kept = steps.filter((e) => e.type !== 'login' || newest - e.at < 12)
        const { type, key, from = 0, asOf = 40 } = query
        const expected = kept
          .filter((e) => e.type === (type ?? e.type) && e.customer === (key ?? e.customer))
          .filter((e) => e.at >= from && e.at < from + more && e.arrivedAt <= asOf)
        found += expected.length
        expect(store.size()).toBe(kept.length)
        expect(store.query({ ...query, to: from + more, order: 'arrival' })).toEqual(expected)
        expect(store.query({ ...query, to: from + more })).toEqual(
          expected.sort((a, b) => a.at - b.at),
        )
      },
    ),
    { seed: 7, numRuns: 500 },
  )
  expect(found).toBeGreaterThan(300)
})

describe('replay', () => {
  const unused = (lateness = 0) =>
    detect(
      absence<BankEvent>({ after: 'login', missing: 'withdrawal', within: 10 }),
      partitionBy((e) => e.customer),
      eventTime((e) => e.at, { lateness }),
    )
  const store = eventStore(byCustomer)
  store.append(login(0), { arrivedAt: 0 })
  store.append(login(1, 'c2'), { arrivedAt: 1 })
  store.append(suspect(20, 'c3'), { arrivedAt: 20 })
  store.append(withdrawal(5), { arrivedAt: 25 })

  test('runs the past through a rule, as it is known now or as it was known', () => {
    const keys = (query: { asOf?: number }) =>
      collect(store.replay(query).pipe(unused())).map(({ key, time }) => `${key}@${time}`)
    expect(keys({})).toEqual(['c2@11'])
    expect(keys({ asOf: 24 })).toEqual(['c1@10', 'c2@11'])
  })

  test('in order of arrival, shows which lateness the live rule needed', () => {
    const arrivals = store.replay({ order: 'arrival' })
    expect(() => collect(arrivals.pipe(unused(14)))).toThrow(/lateness/)
    expect(collect(arrivals.pipe(unused(15)))).toMatchObject([{ key: 'c2', time: 11 }])
  })

  test('reads at each subscription, and is not fed by its own subscriber', () => {
    const growing = storeOf([login(1)])
    const all = growing.replay()
    expect(collect(all.pipe(tap((e) => growing.append(login(e.at + 1)))))).toEqual([login(1)])
    expect(times(collect(all))).toEqual([1, 2])
    expect(times(collect(all.pipe(take(1))))).toEqual([1])
  })
})

test('a live rule asks whether a suspect withdrew over 10,000 in the last 30 days', () => {
  const past = eventStore({ ...byCustomer, retention: { withdrawal: '31d' } })
  const events = [
    withdrawal(10 * DAY - 1, 'too long ago', 20_000),
    withdrawal(10 * DAY, 'just in time', 10_001),
    withdrawal(20 * DAY, 'not over', 10_000),
    withdrawal(30 * DAY, 'no suspect', 20_000),
    withdrawal(40 * DAY + 1, 'only later', 20_000),
    ...['too long ago', 'just in time', 'not over', 'only later', 'unseen'].map((customer) =>
      suspect(40 * DAY, customer),
    ),
  ]
  const found = from(events).pipe(
    tap(past.append),
    detect(
      only(
        (e) =>
          e.type === 'suspect' &&
          past
            .query({ key: e.customer, type: 'withdrawal', last: '30d', to: e.at })
            .some(({ amount }) => amount > 10_000),
      ),
      eventTime((e) => e.at, { lateness: '1h' }),
    ),
  )
  expect(collect(found)).toEqual([suspect(40 * DAY, 'just in time')])
})

describe('refuses', () => {
  const store = storeOf([])
  test.each<[() => unknown, RegExp]>([
    [() => eventStore({} as never), /timeOf is undefined. Pass a function/],
    [() => storeOf([], { retention: '30d' as never }), /use defaultRetention/],
    [() => storeOf([], { retention: { login: '1w' as never } }), /retention of "login" is "1w"/],
    [() => store.query({ key: undefined as never }), /leave it out for all keys/],
    [() => eventStore({ timeOf: Number }).query({ key: 1 }), /Give it keyOf/],
    [() => store.query({ last: '1d' }), /last counts back from to/],
    [() => store.query({ from: 2, to: 1 }), /Swap them/],
    [() => store.query({ since: 1 } as never), /an option is "since"/],
    [() => store.replay({ asOf: NaN }), /replay: asOf is NaN/],
    [() => store.append(login(1), { arrivedAt: new Date('x') }), /arrivedAt/],
  ])('a bad option: %#', (call, message) => {
    expect(call).toThrow(message)
    expect(call).toThrow(expect.objectContaining({ code: 'config' }))
  })

  test.each([login(NaN), login(1, {} as never)])('an event with no usable time or key', (event) => {
    expect(() => store.append(event)).toThrow(expect.objectContaining({ code: 'invalid', event }))
    expect(store.size()).toBe(0)
  })
})
