import fc from 'fast-check'
import { eventStore, stateOf } from 'rxjs-cep'
import { describe, expect, test } from 'vitest'

type Reading = readonly [at: number, value: number | undefined]
const read = { timeOf: ([at]: Reading) => at, value: ([, value]: Reading) => value }
const clock = (text: string): number => Date.parse(`2025-01-01T${text}Z`)
const above70 = (value: number): boolean => value > 70

describe('71 at 10:50 and 69 at 11:15: ever above 70 from 11:00 to 12:00?', () => {
  const hour = { from: clock('11:00'), to: clock('12:00') }
  const at = (first: number, second: number): Reading[] => [
    [clock('10:50'), first],
    [clock('11:15'), second],
  ]

  test('yes for a price that holds until changed', () => {
    const price = stateOf(at(71, 69), { ...read, kind: 'held' })
    expect(price.ever(above70, hour)).toBe('yes')
    expect(price.always(above70, hour)).toBe('no')
    expect(price.ever(above70, { ...hour, from: clock('11:15') })).toBe('no')
  })

  test('unknown for a sampled queue length', () => {
    const queue = stateOf(at(71, 69), { ...read, kind: 'sampled' })
    expect(queue.ever(above70, hour)).toBe('unknown')
    expect(queue.always(above70, hour)).toBe('no')
    expect(queue.ever(above70, { ...hour, from: clock('10:50') })).toBe('yes')
  })

  test('yes for a balance of 41 with changes +30 and −2', () => {
    const balance = stateOf(at(30, -2), { ...read, kind: 'changes', initial: 41 })
    expect(balance.ever(above70, hour)).toBe('yes')
    expect(['10:49', '10:50', '11:15'].map((time) => balance.at(clock(time)))).toEqual([41, 71, 69])
  })

  test('as of a moment when the first price had not arrived, unknown', () => {
    const store = eventStore({ timeOf: read.timeOf })
    const [first, second] = at(71, 69)
    store.append(second!, { arrivedAt: clock('11:15') })
    store.append(first!, { arrivedAt: clock('12:30') })
    const answer = (asOf: string) =>
      stateOf(store.query({ asOf: clock(asOf) }), { ...read, kind: 'held' }).ever(above70, hour)
    expect([answer('12:00'), answer('13:00')]).toEqual(['unknown', 'yes'])
  })
})

test('a held value is unknown before its first event, unless it has an initial one', () => {
  const readings: Reading[] = [[5, 1]]
  expect(stateOf(readings, { ...read, kind: 'held' }).ever(above70)).toBe('unknown')
  expect(stateOf(readings, { ...read, kind: 'held', initial: 0 }).ever(above70)).toBe('no')
})

test('NaN is unknown until the next held value, and for good in a balance', () => {
  const readings: Reading[] = [
    [1, NaN],
    [2, 5],
  ]
  expect([0, 1, 2].map(stateOf(readings, { ...read, kind: 'held', initial: 0 }).at)).toEqual([
    0,
    undefined,
    5,
  ])
  expect(stateOf(readings, { ...read, kind: 'changes', initial: 0 }).at(2)).toBeUndefined()
})

test('a value need not be a number', () => {
  const door = stateOf([{ at: new Date(3), isOpen: false }], {
    kind: 'held',
    timeOf: (e) => e.at,
    value: (e) => e.isOpen,
  })
  expect(door.always((isOpen) => !isOpen, { last: 2, to: 5 })).toBe('yes')
  expect(door.always((isOpen) => !isOpen, { last: 3, to: 5 })).toBe('unknown')
})

test.each(['held', 'sampled', 'changes'] as const)('%s equals a look at every instant', (kind) => {
  const reading = fc.tuple(
    fc.nat(10),
    fc.option(fc.integer({ min: -3, max: 3 }), { nil: undefined, freq: 10 }),
  )
  const answers = new Set<string>()
  fc.assert(
    fc.property(
      fc.array(reading),
      fc.nat(10),
      fc.nat(6),
      fc.nat(20),
      (readings, from, length, knownUntil) => {
        const valuesAt = (time: number): (number | undefined)[] => {
          const past = readings.filter(([at]) => at <= time).sort(([a], [b]) => a - b)
          if (time >= knownUntil) return [undefined]
          if (kind === 'held') return [past.at(-1)?.[1]]
          if (kind === 'sampled')
            return [undefined, ...past.filter(([at]) => at === time).map(read.value)]
          const sum = past.reduce((sum, [, change]) => sum + (change ?? NaN), 1)
          return [Number.isNaN(sum) ? undefined : sum]
        }
        const values = Array.from({ length }, (_, i) => valuesAt(from + i)).flat()
        const known = values.filter((value) => value !== undefined)
        const hasGaps = known.length < values.length
        const positive = (value: number) => value > 0
        const ever = known.some(positive) ? 'yes' : hasGaps ? 'unknown' : 'no'
        const always = !known.every(positive) ? 'no' : hasGaps ? 'unknown' : 'yes'
        const common = { ...read, knownUntil }
        const state = stateOf(
          readings,
          kind === 'changes' ? { ...common, kind, initial: 1 } : { ...common, kind },
        )
        const period = { from, to: from + length }
        expect([state.ever(positive, period), state.always(positive, period)]).toEqual([
          ever,
          always,
        ])
        expect(state.at(from)).toBe(valuesAt(from).at(-1))
        answers.add(ever)
      },
    ),
    { seed: 7, numRuns: 1000 },
  )
  expect(answers.size).toBe(3)
})

test.each<[object, Reading[], RegExp]>([
  [{}, [], /kind is undefined. Write one of: "held", "sampled", "changes"/],
  [{ kind: 'changes' }, [], /Changes need the number that they start from/],
  [{ kind: 'sampled', initial: 1 }, [], /Remove initial/],
  [{ kind: 'held' }, [[NaN, 1]], /the time is NaN/],
  [{ kind: 'changes', initial: 0 }, [[1, '5' as never]], /the change is "5"/],
])('refuses %j with %j', (options, readings, message) => {
  expect(() => stateOf(readings, { ...read, ...options } as never)).toThrow(message)
})
