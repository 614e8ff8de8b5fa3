import { conjunction, consume, deferred, derive, detect, eventTime } from 'rxjs-cep'
import { fixedWindow, partitionBy, select } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { describe, expect, it } from 'vitest'

type Event =
  | { type: 'E1'; n: number; a: number; at: number }
  | { type: 'E2'; n: number; b: number; at: number }

const e1 = (at: number, n: number, a: number): Event => ({ type: 'E1', n, a, at })
const e2 = (at: number, n: number, b: number): Event => ({ type: 'E2', n, b, at })

const events = [
  e1(0, 1, 1000),
  e1(1, 1, 5),
  e2(2, 1, 11),
  e1(3, 1, 7),
  e2(4, 1, 2),
  e2(4, 2, 6),
  e1(5, 1, 3),
  e1(5, 2, 4),
  e2(6, 1, 1000),
]

const pair = conjunction<Event, { e1: 'E1'; e2: 'E2' }>({ e1: 'E1', e2: 'E2' })

/** Each derived event as `[n, c]`. */
function products(rule: typeof pair) {
  return timeline(
    detect(
      rule,
      fixedWindow({ from: 1, to: 6 }),
      partitionBy((e) => e.n),
      derive(({ key, events: { e1, e2 } }) => ({ type: 'E3', n: key, c: e1.a * e2.b })),
      eventTime((e) => e.at, { atEnd: 'expire' }),
    ),
    events.map((event) => [event.at, event]),
  ).map(([, { n, c }]) => [n, c])
}

describe('E1 and E2 in either order at times 1 to 5, by N, deriving C = A × B', () => {
  it('joins into 6 + 1 results', () => {
    const expected = [5 * 11, 7 * 11, 5 * 2, 7 * 2, 3 * 11, 3 * 2].map((c) => [1, c])
    expect(products(detect(pair, select('each'), consume('none')))).toEqual([...expected, [2, 24]])
  })

  it('takes the first E1 with the last E2', () => {
    expect(products(detect(pair, select({ e1: 'first', e2: 'last' }), deferred()))).toEqual([
      [1, 5 * 2],
      [2, 24],
    ])
  })

  it('takes the last of each', () => {
    expect(products(detect(pair, select('last'), deferred()))).toEqual([
      [1, 3 * 2],
      [2, 24],
    ])
  })

  it('takes the two highest A with the lowest B', () => {
    const rule = detect(
      pair,
      select({ e1: { highest: (e) => e.a, take: 2 }, e2: { lowest: (e) => e.b } }),
      deferred(),
    )
    expect(products(rule)).toEqual([
      [1, 7 * 2],
      [1, 5 * 2],
      [2, 24],
    ])
  })
})
