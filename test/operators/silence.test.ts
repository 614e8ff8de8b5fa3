import fc from 'fast-check'
import { expect, test } from 'vitest'
import { detect, inclusive, partitionBy, silence, tumblingWindow } from 'rxjs-cep'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { limit, live, type Reading, reading, replayed, streams } from './support/patterns.js'

const beats = (...times: number[]) => times.map((at) => reading(at))

test('emits once per gap, and not for one that completion cuts short', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('-a--a-----------a--|')
    expectObservable(source.pipe(silence({ for: 5 }))).toBe('---------m---------|', {
      m: { events: 'a@4', start: 4, end: 9, state: 'raised' },
    })
    expectSubscriptions(source.subscriptions).toBe('^------------------!')
  })
})

test('is armed from the start, and only by the events of `of`', () => {
  const matches = live(silence<Reading>({ of: 'beat', for: 5 }), beats(2, 4), 20)
  expect(matches).toMatchObject([{ events: { last: undefined }, start: 0, end: 5 }])
})

test('an event on the deadline is too late, unless the limit is inclusive', () => {
  expect(live(silence<Reading>({ for: 5 }), beats(0, 5), 12).map((m) => m.time)).toEqual([5, 10])
  expect(live(silence<Reading>({ for: inclusive(5) }), beats(0, 5), 12)).toMatchObject([
    { time: 10, detectedAt: 11 },
  ])
})

test('repeats while silent, and clears', () => {
  const matches = live(silence<Reading>({ for: 5, repeat: true, emit: 'changes' }), beats(0, 17))
  expect(matches.map((m) => `${m.state}@${m.time}`)).toEqual([
    'raised@5',
    'raised@10',
    'raised@15',
    'cleared@17',
  ])
  expect(matches[3]).toMatchObject({ start: 0, events: { last: reading(0), next: reading(17) } })
})

test('repeats at an interval of its own, but not past the end', () => {
  const rule = silence<Reading>({ of: 'r', for: 5, repeat: 2 })
  const events = [reading(0), reading(8, 0, 'other')]
  expect(replayed(rule, events, 'expire').map((m) => m.time)).toEqual([5, 7, 9])
})

test('notices a key never seen', () => {
  const rule = detect(
    silence<Reading>({ for: 5 }),
    partitionBy((e) => e.key, { keys: ['x', 'y'] }),
  )
  expect(live(rule, beats(0, 4, 6))).toMatchObject([{ key: 'y', time: 5 }])
})

test('runs in empty windows', () => {
  const rule = detect(silence<Reading>({ for: 3 }), tumblingWindow({ size: 10 }))
  expect(live(rule, [], 25).map((m) => m.time)).toEqual([3, 13, 23])
})

test('agrees with a scan of the gaps', () => {
  fc.assert(
    fc.property(
      streams,
      fc.integer({ min: 1, max: 5 }),
      fc.boolean(),
      fc.boolean(),
      (events, ms, closed, repeat) => {
        const end = events.at(-1)?.at ?? 0
        const times = [0, ...events.filter((e) => e.type === 'r').map((e) => e.at)]
        const expected = times.flatMap((since, i) => {
          const next = times[i + 1]
          const latest = next === undefined ? end : closed ? next - 1 : next
          const count = Math.min(Math.floor((latest - since) / ms), repeat ? Infinity : 1)
          const alarms = Array.from({ length: count }, (_, n) => `raised@${since + (n + 1) * ms}`)
          return count > 0 && next !== undefined ? [...alarms, `cleared@${next}`] : alarms
        })
        const rule = silence<Reading>({ of: 'r', for: limit(ms, closed), repeat, emit: 'changes' })
        for (const matches of [replayed(rule, events), live(rule, events)]) {
          expect(matches.map((m) => `${m.state}@${m.time}`)).toEqual(expected)
        }
      },
    ),
    { seed: 2, numRuns: 300 },
  )
})

test('passes the stock checks', () => {
  checkOperator(silence<Reading>({ of: 'r', for: 5 }), beats(0, 1), { wait: 9 })
})

test.each([
  [{}, /for is undefined/],
  [{ for: '1hr' }, /for is "1hr"/],
  [{ for: 0, repeat: true }, /never pause/],
  [{ for: 5, repeat: 'yes' }, /repeat is "yes"/],
  [{ for: 5, emit: 'all' }, /emit is "all"/],
])('refuses %j', (options, message) => {
  expect(() => silence(options as never)).toThrow(message)
})
