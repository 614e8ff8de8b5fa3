import { defer, delay, interval, map, NEVER } from 'rxjs'
import { absence, andThen, derive, detect, eventWindow, partitionBy, silence } from 'rxjs-cep'
import { threshold } from 'rxjs-cep'
import { type Expected, marbles } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'

type Event = { readonly type: string }
const overdue = absence<Event>({ after: 'a', missing: 'b', within: 3 })

function failureOf(run: Parameters<typeof marbles>[0]): string {
  try {
    marbles(run)
  } catch (error) {
    return (error as Error).message
  }
  throw new Error('it passed')
}

describe('sources', () => {
  test('a letter is an event of that type, unless it has a value', () => {
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('-a-b 1s a|', { b: 7 })).toBe('-x-y 1s z|', {
        x: { type: 'a', at: 1 },
        y: 7,
        z: { type: 'a', at: 1004 },
      })
    })
  })

  test('a cold one starts at the subscription, and a hot one does not', () => {
    marbles(({ hot, cold, expectObservable, expectSubscriptions }) => {
      const source = cold('-a-b|')
      expectObservable(source, '--^--!').toBe('---a')
      expectObservable(hot('-a-b|'), '--^').toBe('---b|')
      expectSubscriptions(source.subscriptions).toBe('--^--!')
    })
  })

  test('plain operators run on the same virtual time', () => {
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('a|').pipe(delay(60_000))).toBe('1m (a|)')
    })
  })
})

describe('an expected match', () => {
  const rule = detect(
    overdue,
    eventWindow({ open: 'o' }),
    partitionBy(() => ['k', 1]),
  )
  type Output = typeof rule extends (source: never) => import('rxjs').Observable<infer A>
    ? A
    : never
  const run = (m: Expected<Output>) => () =>
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('oaba----|').pipe(rule)).toBe('------m-|', { m })
    })

  test.each<Expected<Output>>([
    'a',
    'a@3',
    { events: 'a@3', key: ['k', 1], start: 3, time: 6 },
    { events: { after: 'a@3' } },
    { window: { start: 0, opener: 'o@0' } },
  ])('fits as %j', (m) => expect(run(m)).not.toThrow())

  test.each<Expected<Output>>([
    'b',
    'a@1',
    'a a',
    '',
    { key: ['k', 2] },
    { time: 5 },
    { events: { after: 'a@1' } },
    { events: { after: { type: 'b' } } },
    { window: { opener: 'a' } },
  ])('does not fit as %j', (m) => expect(run(m)).toThrow('unexpected output'))

  test('tells two uses of one value apart', () => {
    const run = (m: string) => () =>
      marbles(({ hot, expectObservable }) => {
        const source = hot('aba---|', { a: { type: 'a' } })
        expectObservable(source.pipe(overdue)).toBe('-----m|', { m })
      })
    expect(run('a@2')).not.toThrow()
    expect(run('a@0')).toThrow('unexpected output')
  })

  test('is written by the source events, through a match of matches', () => {
    marbles(({ hot, expectObservable }) => {
      const chain = detect(overdue, andThen(silence({ for: 4 })))
      expectObservable(hot('a--------|').pipe(chain)).toBe('-------m-|', { m: 'a@0' })
    })
  })
})

describe('other outputs', () => {
  const run = (actual: unknown, expected: unknown) => () =>
    marbles(({ cold, expectObservable }) => {
      expectObservable(cold('a').pipe(map(() => actual))).toBe('x', { x: expected })
    })
  const coded = (code: string) => Object.assign(new Error('a'), { code })
  class Point {
    x = 1
  }
  const cycle = () => {
    const node = { next: {} }
    return Object.assign(node, { next: node })
  }

  test.each([
    [{ a: [1, NaN] }, { a: [1, NaN] }, { a: [1] }],
    [{ a: 1, b: 2 }, { b: 2, a: 1 }, { a: 1 }],
    [new Date(5), new Date(5), new Date(6)],
    [new Map([[1, 2]]), new Map([[1, 2]]), new Map([[1, 3]])],
    [new Set([1, 2]), new Set([2, 1]), new Set([1, 3])],
    [new Error('a'), new Error('a'), new Error('b')],
    [new TypeError('a'), new TypeError('a'), new RangeError('a')],
    [coded('late'), coded('late'), coded('invalid')],
    [new Date(NaN), new Date(NaN), new Date(0)],
    [new URL('file:///a'), new URL('file:///a'), new URL('file:///b')],
    [new Map([[{ k: 1 }, 2]]), new Map([[{ k: 1 }, 2]]), new Map([[{ k: 2 }, 2]])],
    [{ a: -0, b: undefined }, { a: 0 }, { a: 0, b: null }],
    [new Point(), { x: 1 }, { x: 2 }],
    [[undefined], [undefined], []],
    [[], [], {}],
    [cycle(), cycle(), { next: 1 }],
  ])('are compared in full: %#', (actual, same, different) => {
    expect(run(actual, same)).not.toThrow()
    expect(run(actual, different)).toThrow('unexpected output')
  })

  test('need a value', () => {
    const derived = detect(
      overdue,
      derive(() => ({ n: 1 })),
    )
    expect(
      failureOf(({ hot, expectObservable }) => {
        expectObservable(hot('a---|').pipe(derived)).toBe('---m|')
      }),
    ).toContain('? at 3 = {"n":1}')
  })
})

describe("a test runner's matcher", () => {
  const sum = detect(
    threshold({ aggregate: 'sum', value: (e: { v: number }) => e.v, above: 0.25 }),
    eventWindow({ open: () => true }),
  )
  const run = (m: unknown) => () =>
    marbles(({ hot, expectObservable }) => {
      const source = hot('-ab|', { a: { v: 0.1 }, b: { v: 0.2 } })
      expectObservable<unknown>(source.pipe(sum)).toBe('--m|', { m })
    })

  test.each<[string, (v: number) => unknown, number]>([
    ['a field', (v) => ({ value: expect.closeTo(v) }), 0.3],
    ['a match', (v) => expect.objectContaining({ value: expect.closeTo(v) }), 0.3],
    ['part of an event', (v) => ({ events: { first: 'a', last: { v: expect.closeTo(v) } } }), 0.2],
    ['the events', (v) => ({ events: expect.objectContaining({ last: { v } }) }), 0.2],
    ['a window', (start) => ({ window: expect.objectContaining({ start }) }), 1],
    ['part of a window', (v) => ({ window: { start: expect.closeTo(v) } }), 1],
  ])('stands for %s', (_, expected, right) => {
    expect(run(expected(right))).not.toThrow()
    expect(run(expected(right + 0.1))).toThrow('unexpected output')
  })

  test('stands for another output, or for an error', () => {
    const run = (x: number, error: unknown) => () =>
      marbles(({ hot, expectObservable }) => {
        const source = hot('a#', { a: 0.1 + 0.2 }, new RangeError('boom'))
        expectObservable(source).toBe('x#', { x: expect.closeTo(x) }, error)
      })
    expect(run(0.3, expect.any(RangeError))).not.toThrow()
    expect(run(0.3, { message: expect.stringContaining('oo') })).not.toThrow()
    expect(run(0.4, undefined)).toThrow('unexpected output')
    expect(run(0.3, expect.any(TypeError))).toThrow('unexpected output')
  })
})

describe('a value that no letter uses', () => {
  const run = (diagram: string, values: Record<string, string>) => () =>
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('a---|').pipe(overdue)).toBe(diagram, values)
    })

  test('is refused beside a letter that would fit any match', () => {
    expect(run('---m|', { n: 'b' })).toThrow(/"n" is not used.*"m" has no value/)
    expect(run('---m|', { match: 'b' })).toThrow('"match" is not used')
    expect(run('3ms x|', { m: 'b' })).toThrow(/"m" is not used.*"x" has no value/)
  })

  test('is allowed where every letter has a meaning, so that tests can share their values', () => {
    expect(run('3ms x|', { x: 'a', y: 'b' })).not.toThrow()
    marbles(({ hot, expectObservable }) => {
      expectObservable<unknown>(defer(() => source)).toBe('-a|', { x: 1 })
      const source = hot('-a|')
    })
  })
})

describe('errors', () => {
  const error = Object.assign(new Error('boom'), { code: 'late' })
  const run = (expected: unknown) => () =>
    marbles(({ hot, expectObservable }) => {
      expectObservable(hot('-#', {}, error)).toBe('-#', {}, expected)
    })

  test('may be left open, given whole or given by some fields', () => {
    for (const fitting of [undefined, error, { code: 'late' }]) expect(run(fitting)).not.toThrow()
    for (const other of [new Error('bang'), { code: 'invalid' }, 'boom']) {
      expect(run(other)).toThrow('actual   # at 1 = Error: boom')
    }
  })

  test('are not completion', () => {
    expect(failureOf((t) => t.expectObservable(t.hot('-#')).toBe('-|'))).toContain('actual   -#')
  })
})

describe('a failure', () => {
  test('shows the diagrams aligned, and each match by its events', () => {
    const message = failureOf(({ hot, expectObservable }) => {
      expectObservable(hot('-a-----|').pipe(overdue)).toBe('-----m-|', { m: 'a' })
    })
    expect(message).toContain('  source   -a-----|\n  expected -----m-|\n  actual   ----m--|\n')
    expect(message).toContain(`actual   m at 4 = 'a@1'`)
  })

  test('stays aligned across groups and long gaps', () => {
    const message = failureOf(({ cold, expectObservable }) => {
      expectObservable(cold('(ab) 5s c|')).toBe('ab-- 5s c|')
    })
    expect(message).toContain('expected a   b 5002ms c|\n  actual   (ab)- 5002ms c|')
  })

  test('shows subscriptions', () => {
    const message = failureOf(({ hot, expectObservable, expectSubscriptions }) => {
      const source = hot('---|')
      expectObservable(source).toBe('---|')
      expectSubscriptions(source.subscriptions).toBe('^-!')
    })
    expect(message).toContain('expected ^-!\n  actual   ^--!')
  })

  test('is what an unsubscribed source gets, where a subscription was expected', () => {
    expect(failureOf((t) => t.expectSubscriptions(t.hot('-').subscriptions).toBe('^'))).toContain(
      'unexpected subscriptions',
    )
  })
})

test('refuses a test that could not fail, or could not end', () => {
  expect(failureOf((t) => void t.expectObservable(NEVER))).toContain('checks nothing')
  expect(failureOf((() => Promise.resolve()) as () => void)).toContain('async')
  expect(failureOf((t) => t.expectObservable(interval(1)).toBe('-'))).toContain('still setting')
})
