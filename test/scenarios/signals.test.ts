import { last, mergeMap } from 'rxjs'
import { expect, test } from 'vitest'
import { absence, andThen, detect, eventWindow, latest, partitionBy } from 'rxjs-cep'
import { rolling, sustained, threshold, trend } from 'rxjs-cep'
import { marbles } from 'rxjs-cep/testing'

const raised = { state: 'raised' } as const
const cleared = { state: 'cleared' } as const

test('a count goes up with its events, and down as they age out', () => {
  marbles(({ hot, expectObservable }) => {
    const counts = hot('aaa------------|').pipe(
      rolling({ over: 10, stats: { n: { aggregate: 'count' } } }),
    )
    // An event at the same moment could still replace one that ages out, so each shows a frame later.
    expectObservable(counts).toBe('abc--------def-|', {
      a: { value: { n: 1 } },
      b: { value: { n: 2 } },
      c: { value: { n: 3 } },
      d: { value: { n: 2 }, time: 10 },
      e: { value: { n: 1 }, time: 11 },
      f: { value: { n: 0 }, time: 12 },
    })
  })
})

test('a pump that was on for 40 of the last 60 raises its alarm between events', () => {
  marbles(({ hot, expectObservable }) => {
    const alarms = hot('n 24ms f 9ms n 99ms |', { n: true, f: false }).pipe(
      threshold({ aggregate: 'timeIn', value: (on) => on, over: 60, atLeast: 40 }),
    )
    expectObservable(alarms).toBe('50ms r 84ms |', { r: { ...raised, value: 40, time: 50 } })
  })
})

test('a mean over time is not swayed by a burst of readings', () => {
  marbles(({ hot, expectObservable }) => {
    const readings = { a: 10, b: 100, c: 110, d: 120, e: 20, f: 30 }
    const means = hot('a 56ms bcde 119ms f|', readings).pipe(
      rolling({ over: 60, every: 60, stats: { mean: { aggregate: 'timeAvg', value: (v) => v } } }),
    )
    expectObservable(means).toBe('60ms x 59ms y 59ms y|', {
      x: { value: { mean: 15 } },
      y: { value: { mean: 20 } },
    })
  })
})

test('the 90th percentile of 6,000 events is exact', () => {
  // The window ends up with each of 0 to 5,999 once, in a shuffled order.
  const values = Array.from({ length: 9000 }, (_, i) => (i * 7919) % 6000)
  marbles(({ hot, expectObservable }) => {
    const figures = hot('a--|').pipe(
      mergeMap(() => values),
      rolling({
        over: { events: 6000 },
        stats: { n: { aggregate: 'count' }, x: { aggregate: 'p90', value: (v) => v } },
      }),
      last(),
    )
    expectObservable(figures).toBe('---(m|)', {
      m: { value: { n: 6000, x: expect.closeTo(5399.1, 9) } },
    })
  })
})

test('a flapping host is one alarm', () => {
  marbles(({ hot, expectObservable }) => {
    const alarms = hot('d 59ms u 29ms d 4ms u 54ms d 49ms u 399ms |').pipe(
      sustained({ when: 'd', for: 10, clearFor: 300, emit: 'changes' }),
    )
    expectObservable(alarms).toBe('10ms r 489ms c 99ms |', { r: raised, c: cleared })
  })
})

test('an alarm reminds while it stands', () => {
  marbles(({ hot, expectObservable }) => {
    const alarms = hot('10ms b 139ms g 99ms |').pipe(
      sustained({ when: 'b', for: 0, repeat: 60, emit: 'changes' }),
    )
    expectObservable(alarms).toBe('10ms r 59ms r 59ms r 19ms c 99ms |', { r: raised, c: cleared })
  })
})

type Plant = { type: 'temp'; sensor: string; v: number } | { type: 'service'; on: boolean }

const tooWarm = detect(
  latest<Plant, { temp: 'temp'; service: 'service' }>({ temp: 'temp', service: 'service' }),
  andThen(
    sustained({
      when: ({ events: { temp, service } }) => !!temp && temp.v > 8 && !service?.on,
      for: 3,
      emit: 'changes',
    }),
  ),
  partitionBy((e) => (e as { sensor: string }).sensor, { broadcast: 'service', remember: true }),
)

test.each([
  ['never comes', '             -w-------|', '----r----|'],
  ['began before the sensor', ' s-w------|', '---------|'],
  ['begins during the alarm', ' -w----s--|', '----r-c--|'],
  ['ends while it is too warm', 's-w-e----|', '-------r-|'],
])('too warm unless in maintenance, which %s', (_, source, expected) => {
  marbles(({ hot, expectObservable }) => {
    const events = hot<Plant>(source, {
      w: { type: 'temp', sensor: 'a', v: 9 },
      s: { type: 'service', on: true },
      e: { type: 'service', on: false },
    })
    expectObservable(events.pipe(tooWarm)).toBe(expected, { r: raised, c: cleared })
  })
})

test('closing the door clears the alarm on a rising temperature, and nothing escalates', () => {
  type Room = { type: 'opened' | 'closed' } | { type: 'temp'; v: number }
  const warming = detect(
    trend<Room, 'temp'>({
      of: 'temp',
      value: (e) => e.v,
      direction: 'rising',
      length: 2,
      emit: 'lifecycle',
    }),
    eventWindow({ open: 'opened', close: 'closed' }),
  )
  const escalated = detect(
    warming,
    andThen(absence({ after: { state: 'raised' }, missing: { state: 'cleared' }, within: 5 })),
  )
  marbles(({ hot, expectObservable }) => {
    const values: Record<string, Room> = {
      o: { type: 'opened' },
      c: { type: 'closed' },
      1: { type: 'temp', v: 1 },
      2: { type: 'temp', v: 2 },
    }
    const shut = hot('o12-c------|', values)
    expectObservable(shut.pipe(warming)).toBe('--r-c------|', {
      r: raised,
      c: { ...cleared, reason: 'window' },
    })
    expectObservable(shut.pipe(escalated)).toBe('-----------|')
    expectObservable(hot('o12--------|', values).pipe(escalated)).toBe('-------m---|')
  })
})
