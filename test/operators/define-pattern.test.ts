import { describe, expect, test } from 'vitest'
import {
  checkpoint,
  type Controls,
  cooldown,
  definePattern,
  detect,
  inclusive,
  limits,
  maxMatches,
  partitionBy,
  type PatternDefinition,
  tumblingWindow,
} from 'rxjs-cep'
import { checkOperator, marbles, timeline } from 'rxjs-cep/testing'
import { heldAt, live, NOTHING, type Reading, reading, replayed } from './support/patterns.js'

/** Emits each burst of events once it has been quiet for 3 ms, or at a close. */
function bursts<E = Reading>() {
  type Found = { events: { burst: E[] }; start: number; size: number }
  type State = { burst: E[]; start: number }
  const flush = (state: State, { emit, release }: Controls<Found>) => {
    const burst = state.burst.splice(0)
    release(burst.length)
    if (burst.length > 0) emit({ events: { burst }, start: state.start, size: burst.length })
  }
  return definePattern<E, State, Found>({
    name: 'bursts',
    initial: () => ({ burst: [], start: 0 }),
    onEvent(state, event, { time, hold, setDeadline }) {
      if (state.burst.length === 0) state.start = time
      if (hold(event)) state.burst.push(event)
      setDeadline('3ms')
    },
    onDeadline: flush,
    onClose: flush,
    isIdle: () => true,
  })
}

const define = (parts: Partial<PatternDefinition<Reading, object>>) =>
  definePattern<Reading, object>({ name: 'custom', initial: () => ({}), onEvent() {}, ...parts })
const at = (...times: number[]) => times.map((time) => reading(time))
const times = (matches: { time: number }[]) => matches.map((m) => m.time)

test('is an operator whose outputs are matches', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a-b-----c-|')
    expectObservable(source.pipe(bursts<unknown>())).toBe('------m----(n|)', {
      m: { events: 'a b', start: 1, end: 6, time: 6, detectedAt: 6, size: 2 },
      n: { events: 'c', end: 11 },
    })
    expectSubscriptions(source.subscriptions).toBe('^----------!')
  })
})

test('passes the stock checks', () => {
  checkOperator(define({ of: 'r', onEvent: (_, e, { emit }) => emit({ events: { e } }) }), at(0, 1))
})

describe('composes with', () => {
  test('keys, windows and event time', () => {
    const rule = detect(
      bursts(),
      tumblingWindow({ size: 10 }),
      partitionBy((e) => e.key),
    )
    const events = [reading(1), reading(2, 0, 'r', 'y'), reading(9), reading(11)]
    expect(replayed(rule, events).map((m) => [m.key, m.window.start, m.time])).toEqual([
      ['x', 0, 4],
      ['y', 0, 5],
      ['x', 0, 10],
    ])
  })

  test('maxMatches and cooldown', () => {
    expect(times(live(detect(bursts(), maxMatches(2)), at(0, 5, 10), 20))).toEqual([3, 8])
    expect(times(live(detect(bursts(), cooldown(6)), at(0, 5, 10), 20))).toEqual([3, 13])
  })

  test('limits, and gives back what it held at a close', () => {
    expect(() => live(detect(bursts(), limits({ events: 1 })), at(0, 1))).toThrow(
      /limit of 1 events/,
    )
    const hoarder = define({ onEvent: (_, e, { hold }) => void hold(e) })
    expect(heldAt(hoarder, at(0, 1), 9).events).toBe(2)
    expect(heldAt(detect(hoarder, tumblingWindow({ size: 5 })), at(0, 1), 9)).toEqual(NOTHING)
  })

  test('checkpoints', () => {
    let saved: string | undefined
    const store = { name: 'memory', load: () => saved, save: (text: string) => void (saved = text) }
    const rule = detect(bursts(), checkpoint(store))
    expect(timeline(rule, [[0, reading(0)]], { until: 1, complete: false })).toEqual([])
    expect(timeline(rule, [[2, reading(2)]], { from: 1, until: 9 })).toMatchObject([
      [5, { events: { burst: at(0, 2) } }],
    ])
  })
})

test('frees a key only when it says so and nothing is pending', () => {
  expect(heldAt(bursts(), at(0), 2)).toEqual({ events: 1, keys: 1, deadlines: 1 })
  expect(heldAt(bursts(), at(0), 3)).toEqual(NOTHING)
  expect(heldAt(define({}), at(0), 3).keys).toBe(1)
})

describe('deadlines', () => {
  const escalation = define({
    onEvent(_, { type }, { setDeadline, cancelDeadline }) {
      if (type === 'calm') return cancelDeadline('page')
      setDeadline(2, 'warn')
      setDeadline(inclusive(5), 'page')
    },
    onDeadline: (_, { emit }, name) => emit({ events: { name } }),
    isIdle: () => true,
  })
  const run = (events: Reading[]) => live(escalation, events, 20).map((m) => [m.events, m.time])

  test('are replaced and cancelled by name', () => {
    expect(run(at(0, 1))).toEqual([
      [{ name: 'warn' }, 3],
      [{ name: 'page' }, 6],
    ])
    expect(run([reading(0), reading(5, 0, 'calm')])).toEqual([[{ name: 'warn' }, 2]])
  })

  test('keep the key until the last is met or its window closes', () => {
    expect(heldAt(escalation, at(0), 5).keys).toBe(1)
    expect(heldAt(escalation, at(0), 6)).toEqual(NOTHING)
    expect(heldAt(detect(escalation, tumblingWindow({ size: 1 })), at(0), 1)).toEqual(NOTHING)
  })

  test('do not recur once the input has ended', () => {
    const ticker = define({
      initial: ({ setDeadline }) => (setDeadline(2), {}),
      onDeadline: (_, { emit, setDeadline }) => (setDeadline(2), emit({ events: {} })),
    })
    expect(times(replayed(ticker, at(5), 'expire'))).toEqual([2, 4, 6])
  })
})

describe('mistakes', () => {
  test.each<[Partial<PatternDefinition<Reading, object>>, RegExp]>([
    [{ initial: () => 0 as never }, /initial returned 0/],
    [{ initial: (pattern) => ((pattern as Controls).emit({ events: {} }), {}) }, /initial emits/],
    [{ onEvent: (_, __, { emit }) => emit({} as never) }, /object with events/],
    [{ onEvent: (_, __, { emit }) => emit({ events: {}, start: 9 }) }, /starts at 9/],
    [{ onEvent: (_, __, { setDeadline }) => setDeadline(1) }, /Add onDeadline/],
    [{ onEvent: (_, __, { setDeadline }) => setDeadline(NaN), onDeadline() {} }, /is NaN/],
    [{ onEvent: (_, __, { release }) => release() }, /releases 1 of 0/],
    [{ onEvent: (_, e, { reject }) => reject(e, 'no good') }, /custom: no good, or pass onInvalid/],
  ])('fail the stream: %#', (parts, message) => {
    expect(() => live(define(parts), at(0))).toThrow(message)
  })

  test('acting after the callback has returned throws', () => {
    let kept: Controls | undefined
    live(define({ onEvent: (_, __, pattern) => void (kept = pattern) }), at(0))
    expect(() => kept!.emit({ events: {} })).toThrow(/after its callback returned/)
  })

  test.each([
    [{ name: '' }, /name is ""/],
    [{ onEvent: undefined }, /custom: onEvent is undefined/],
    [{ onClose: 1 }, /custom: onClose is 1/],
    [{ onTimer: 1 }, /"onTimer"/],
  ])('refuses %j', (parts, message) => {
    expect(() => define(parts as never)).toThrow(message)
  })
})
