// How often conditions are called as the input grows. The bounds come from counting pairs of events.
import { from, type OperatorFunction } from 'rxjs'
import { deferred, detect, eventTime, type Match, monitor, select, sequence } from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { collect } from '../checkpoint/support.js'

interface Event {
  type: string
  v: number
}

const some = (count: number, type: string, value = (_: number) => 0): Event[] =>
  Array.from({ length: count }, (_, index) => ({ type, v: value(index) }))

type Timed = Event & { at: number }
type Lists = Match<Record<string, Timed[]>>
type Loose = Record<'step' | 'many' | 'not', (...args: unknown[]) => Loose>

function run(events: Event[], ...rule: unknown[]): Lists[] {
  const timed = events.map((event, at) => ({ ...event, at }))
  const clock = eventTime((e: Timed) => e.at)
  const compose = detect as (...parts: unknown[]) => OperatorFunction<Timed, Lists>
  return collect(from(timed).pipe(compose(...rule, clock)))
}

function counted<A extends unknown[]>(condition: (...args: A) => boolean) {
  const counter = (...args: A) => (counter.calls++, condition(...args))
  counter.calls = 0
  return counter
}

const steps = (build: (s: Loose) => Loose, options = {}) =>
  sequence<Event, object>(build as never, options)
const rising = () => counted((e: Event, all: Event[]) => e.v > all.at(-1)!.v)

describe('follows is asked about each pair of events about once', () => {
  test.each([
    ['equal values', 1000, () => 0, {}],
    ['falling values', 300, (i: number) => -i, {}],
    ['values that rise only once', 300, (i: number) => i % 2, {}],
    ['equal values, strictly adjacent', 300, () => 0, { inner: 'strict' }],
    ['equal values, in any combination', 300, () => 0, { inner: 'any' }],
  ])('%s', (_, n, value, options) => {
    const follows = rising()
    const rule = steps((s) => s.many('a', 'a', { min: 3, follows, ...options }))
    expect(run(some(n, 'a', value), rule)).toEqual([])
    expect(follows.calls).toBeLessThan(n * n)
  })

  test('with a where, after each of two earlier events', () => {
    const follows = rising()
    const where = (e: Event, { s }: { s: Event }) => e.v >= s.v
    const rule = steps((s) => s.step('s', 's').many('a', 'a', { min: 3, where, follows }))
    expect(run([...some(2, 's'), ...some(200, 'a')], rule)).toEqual([])
    expect(follows.calls).toBeLessThan(2 * 200 * 200)
  })

  test('and a rise after a plateau is still found', () => {
    const rule = steps((s) => s.many('a', 'a', { min: 3, follows: rising() }))
    const [match] = run([...some(100, 'a'), ...some(2, 'a', (i) => i + 1)], rule)
    expect(match!.events.a!.map((e: { at: number }) => e.at)).toEqual([0, 100, 101])
  })
})

describe('an event that where refuses after every partial match is tested once, and not held', () => {
  const otherDevice = () => counted((e: Event, { signIn }: { signIn: Event }) => e.v !== signIn.v)
  const signIn = (where: unknown) => (s: Loose) =>
    s.step('signIn', 'signIn').not('signOut').many('payments', 'payment', { min: 2, where })

  test.each([50, 500])('%i payments from the same device', (n) => {
    const where = otherDevice()
    const health = monitor()
    const events = [...some(1, 'signIn'), ...some(n, 'payment'), ...some(2, 'payment', () => 1)]
    let held = 0
    const spy = (e: Event, earlier: { signIn: Event }) => (
      (held = Math.max(held, health.figures().events)),
      where(e, earlier)
    )
    const matches = run(events, steps(signIn(spy)), health)
    expect(matches.map((match) => match.events.payments!.length)).toEqual([2])
    expect(where.calls).toBeLessThan(n + 20)
    expect(held).toBeLessThanOrEqual(3)
  })

  test('after three sign-ins and one payment from another device', () => {
    const where = otherDevice()
    const events = [...some(3, 'signIn'), ...some(1, 'payment', () => 1), ...some(500, 'payment')]
    expect(run(events, steps(signIn(where)))).toEqual([])
    expect(where.calls).toBeLessThan(4 * 500)
  })

  test.each(['step', 'many'] as const)('in a %s before the last step', (kind) => {
    const where = otherDevice()
    const rule = steps((s) => s.step('signIn', 'signIn')[kind]('p', 'p', { where }).step('c', 'c'))
    const pairs = some(500, 'p').flatMap((p) => [p, { type: 'c', v: 0 }])
    expect(run([...some(1, 'signIn'), ...pairs], rule)).toEqual([])
    expect(where.calls).toBeLessThanOrEqual(500)
  })
})

describe('a where that fails without reading a list is asked once for each end of the list', () => {
  const events = [...some(3000, 'a', (i) => i), ...some(1, 'b')]

  test.each([
    ['by default', {}, []],
    ['with a min', { min: 5 }, []],
    ['with a max', { max: 20 }, []],
    ['with follows', { follows: rising() }, []],
    ['strictly adjacent', { inner: 'strict' }, []],
    ['in any combination', { inner: 'any' }, []],
    ['in any combination of 5 to 20', { inner: 'any', min: 5, max: 20 }, []],
    ['in any combination, selecting each', { inner: 'any' }, [select('each')]],
    ['selecting the last', {}, [select('last')]],
    ['selecting each', {}, [select('each')]],
    ['deferred', {}, [select('first'), deferred()]],
  ])('%s', (_, options, policies) => {
    const where = counted((e: Event) => e.v > 0)
    const rule = steps((s) => s.many('a', 'a', options).step('b', 'b', { where }), { within: '1h' })
    expect(run(events, rule, ...policies)).toEqual([])
    expect(where.calls).toBeLessThanOrEqual(3000)
  })

  test('in any combination, selecting the last', () => {
    const where = counted((e: Event) => e.v > 0)
    const rule = steps((s) => s.many('a', 'a', { inner: 'any' }).step('b', 'b', { where }))
    expect(run(events.slice(-501), rule, select('last'))).toEqual([])
    expect(where.calls).toBeLessThanOrEqual(500)
  })

  test('also if it reads another step', () => {
    const where = counted((e: Event, { s }: { s: Event }) => e.v > s.v)
    const rule = steps((s) => s.step('s', 's').many('a', 'a').step('b', 'b', { where }))
    expect(run([...some(1, 's'), ...events], rule)).toEqual([])
    expect(where.calls).toBeLessThanOrEqual(3000)
  })

  test.each(['first', 'last'] as const)(
    'but one that reads it sees every list (%s)',
    (selector) => {
      const where = (_: Event, { a }: { a: Event[] }) => a.map((e) => e.v).join() === '2,3'
      const rule = steps((s) => s.many('a', 'a').step('b', 'b', { where }))
      const [match] = run([...some(6, 'a', (i) => i), ...some(1, 'b')], rule, select(selector))
      expect(match!.events.a!.map((e: Event) => e.v)).toEqual([2, 3])
    },
  )
})
