import {
  count,
  debounceTime,
  delay,
  filter,
  finalize,
  groupBy,
  map,
  mergeMap,
  type Observable,
  type OperatorFunction,
  pairwise,
  pipe,
  repeat,
  startWith,
  Subject,
  switchMap,
  take,
  takeUntil,
  toArray,
} from 'rxjs'
import {
  absence,
  calendarWindow,
  categorize,
  countWindow,
  detect,
  eventTime,
  eventWindow,
  explain,
  fixedWindow,
  monitor,
  partitionBy,
  sessionWindow,
  silence,
  slidingWindow,
  stateWindow,
  tumblingWindow,
} from 'rxjs-cep'
import { checkOperator, type Marble, marbles, timeline } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'
import { arrivals, at, contents, echo, events, replay, type } from '../contexts/support.js'

const word: OperatorFunction<Marble, string> = pipe(
  toArray(),
  map((all) => all.map(type).join('')),
)
const unanswered = absence<Marble, 'a', 'b'>({ after: 'a', missing: 'b', within: 5 })
/** Hides a pattern from the context, as a user's own operator would. */
const plain =
  <A>(rule: OperatorFunction<Marble, A>) =>
  (source: Observable<Marble>) =>
    source.pipe(rule)

describe.each<[string, (rule: typeof word) => typeof word, string[]]>([
  ['partitionBy', partitionBy(type), ['aa', 'bb', 'x']],
  ['categorize', categorize({ a: 'a', none: 'z' }), ['aa', '']],
  ['fixedWindow', fixedWindow({ from: 2, to: 7 }), ['ba']],
  ['tumblingWindow', tumblingWindow({ size: 4 }), ['ab', 'ab']],
  ['slidingWindow', slidingWindow({ size: 6, every: 4 }), ['a', 'aba', 'ab']],
  ['calendarWindow', calendarWindow({ zone: 'UTC', to: '00:00:01' }), ['abab']],
  ['countWindow', countWindow({ size: 3 }), ['aba']],
  ['sessionWindow', sessionWindow({ gap: 3 }), ['ab', 'ab']],
  ['eventWindow', eventWindow({ open: 'b', close: 'a' }), ['b']],
  ['stateWindow', stateWindow((e) => e.type !== 'x'), ['abab']],
])('%s around a plain operator', (_, context, expected) => {
  const input = 'a@1 b@2 a@5 b@7 x@2000'

  test('completes it at each close, on both clocks', () => {
    expect(timeline(context(word), arrivals(input)).map(([, text]) => text)).toEqual(expected)
    expect(replay(events(input), detect(context(word), eventTime(at)))).toEqual(expected)
  })

  test('annotates the matches of a pattern inside it, as if it stood alone', () => {
    const wrap = context as unknown as <A>(rule: A) => A
    const run = (rule: OperatorFunction<Marble, unknown>) =>
      replay(events(input), detect(wrap(rule), eventTime(at)))
    expect(run(contents()).length).toBeGreaterThan(0)
    expect(run(plain(contents()))).toEqual(run(contents()))
  })
})

test('each key has its own subscription, which stays over once it completes', () => {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const source = hot('abaaab|')
    const second = pipe(
      pairwise<Marble>(),
      map(([first, next]) => `${first.at}${next.at}`),
      take(1),
    )
    const output = source.pipe(detect(second, partitionBy(type)))
    expectObservable(output).toBe('--m--n|', { m: '02', n: '15' })
    expectSubscriptions(source.subscriptions).toBe('^-----!')
  })
})

test('what looks like a match is left as it is', () => {
  const lookalike = Object.freeze({ events: {}, start: 0, end: 0, time: 0, detectedAt: 0 })
  const rule = detect(
    map<Marble, object>(() => lookalike),
    countWindow({ size: 1 }),
    partitionBy(type),
  )
  expect(replay(events('a@0'), rule)[0]).toBe(lookalike)
})

test('what it emits on subscription comes out as its instance starts', () => {
  marbles(({ hot, expectObservable }) => {
    const greeting = pipe(map(type), startWith('s'))
    const output = hot('--b---|').pipe(detect(greeting, partitionBy(type, { keys: ['a'] })))
    expectObservable(output).toBe('s-(sb)|')
  })
})

test('is unsubscribed by a discard, an expiry, an error and the subscriber', () => {
  marbles(({ hot, expectObservable, flush }) => {
    const ended: string[] = []
    const watched = (name: string) =>
      pipe(
        count<Marble>(),
        finalize(() => ended.push(name)),
      )
    const discarding = detect(watched('discard'), eventWindow({ open: 'a', discard: 'x' }))
    const expiring = detect(watched('expiry'), partitionBy(type, { expireAfter: 2 }))
    expectObservable(hot('ax').pipe(discarding)).toBe('')
    expectObservable(hot('a').pipe(expiring)).toBe('')
    expectObservable(hot('a--#').pipe(detect(watched('error'), partitionBy(type)))).toBe('---#')
    expectObservable(hot('a').pipe(detect(watched('left'), partitionBy(type))), '^---!').toBe('')
    flush()
    expect(ended).toEqual(['discard', 'expiry', 'error', 'left'])
  })
})

test('its error fails the stream', () => {
  const parse = map((e: Marble) => JSON.parse(e.type) as unknown)
  expect(() => replay(events('a@0'), detect(parse, partitionBy(type)))).toThrow(SyntaxError)
})

test('passes the stock checks', () => {
  const sample = events('a@0 b@1 a@2 b@3 a@4 a@9')
  checkOperator(detect(pairwise<Marble>(), partitionBy(type)), sample)
  checkOperator(detect(plain(unanswered), partitionBy(type), eventTime(at)), sample)
})

describe('on processing time', () => {
  test('it may wait, for each key, and the output waits for it', () => {
    marbles(({ hot, expectObservable }) => {
      const settled = detect(pipe(debounceTime<Marble>(3), map(type)), partitionBy(type))
      expectObservable(hot('aba----|').pipe(settled)).toBe('----ba-|')
      const later = detect(pipe(delay<Marble>(4), map(type)), partitionBy(type))
      expectObservable(hot('ab|').pipe(later)).toBe('----a(b|)')
    })
  })

  test('a pattern inside it has deadlines and a key', () => {
    marbles(({ hot, expectObservable }) => {
      const output = hot('a------|').pipe(detect(plain(unanswered), partitionBy(type)))
      expectObservable(output).toBe('-----m-|', { m: { key: 'a', time: 5 } })
    })
  })
})

describe('on event time', () => {
  const clocked = <A>(rule: OperatorFunction<Marble, A>) => detect(rule, eventTime(at))

  test('emitting between events, or still waiting at the end, is an error', () => {
    marbles(({ hot, expectObservable }) => {
      const rule = clocked(delay(2))
      expectObservable(hot('a----|').pipe(rule)).toBe('--#', {}, { code: 'hosted' })
      expectObservable(hot('a|').pipe(rule)).toBe('-#', {}, { code: 'hosted' })
    })
  })

  test('it may complete or fail between events', () => {
    marbles(({ hot, expectObservable }) => {
      const until = (stop: Observable<unknown>) => hot('a--b|').pipe(clocked(takeUntil(stop)))
      expectObservable(until(hot('--s'))).toBe('a---|')
      expectObservable(until(hot('--#', {}, 'lost'))).toBe('a-#', {}, 'lost')
    })
  })

  test('a pattern inside it gets the event clock, which other keys move too', () => {
    const rule = pipe(
      unanswered,
      filter((match) => match.start > 100),
    )
    const found = replay(events('a@100 a@101 x@200'), clocked(detect(rule, partitionBy(type))))
    expect(found).toMatchObject([{ key: 'a', time: 106, detectedAt: 200 }])
  })

  test('so do patterns that start later, or lie deeper', () => {
    const grouped = pipe(
      groupBy(type),
      mergeMap((group) => group.pipe(detect(plain(silence({ for: 5 })), partitionBy(type)))),
    )
    const found = replay(events('a@100 b@102 x@200'), clocked(grouped))
    expect(found.map(({ key, time }) => `${key}@${time}`)).toEqual(['a@105', 'b@107'])
  })

  test('a pattern that is subscribed to again starts at that time', () => {
    const rule = pipe(silence<Marble>({ for: 5 }), take(1), repeat(3))
    const found = replay(events('a@100 a@200'), clocked(rule))
    expect(found.map((match) => match.time)).toEqual([105, 110, 115])
  })

  test('a pattern that starts between events is an error, not on the wall clock', () => {
    marbles(({ hot, expectObservable }) => {
      const settings = hot('--s')
      const switching = (rule: OperatorFunction<Marble, unknown>) =>
        hot('a---a').pipe(clocked((source) => settings.pipe(switchMap(() => source.pipe(rule)))))
      expectObservable(switching(echo())).toBe('--#', {}, { code: 'hosted' })
      expectObservable(switching(map(type))).toBe('----a')
    })
  })

  test('a pattern inside it that is fed from elsewhere is an error', () => {
    marbles(({ hot, expectObservable }) => {
      const other = hot('--b')
      const output = hot('a').pipe(clocked(() => other.pipe(echo())))
      expectObservable(output).toBe('--#', {}, { code: 'hosted' })
    })
  })

  test('a pattern inside it gives back what it held', () => {
    const health = monitor()
    const rule = clocked(detect(plain(unanswered), countWindow({ size: 2 }), health))
    timeline(rule, arrivals('a@0 a@1 a@2'), { complete: false })
    expect(health.figures()).toMatchObject({ events: 1, deadlines: 1, windows: 1 })
  })

  test('a pattern inside it keeps its own clock and its own key', () => {
    const doubled = detect(
      echo(),
      partitionBy(at),
      eventTime((e) => 2 * e.at),
    )
    const found = replay(events('a@4'), clocked(detect(plain(doubled), partitionBy(type))))
    expect(found).toMatchObject([{ time: 8, key: 4 }])
  })

  test('a rule that a subscriber starts is not inside it', () => {
    const other = new Subject<Marble>()
    const found: unknown[] = []
    const output = new Subject<Marble>()
    output
      .pipe(clocked(map(type)))
      .subscribe(() => other.pipe(echo()).subscribe((m) => found.push(m)))
    output.next({ type: 'a', at: 0 })
    other.next({ type: 'b', at: 0 })
    expect(found).toHaveLength(1)
  })

  test('explain inside it is refused', () => {
    const rule = clocked(
      plain(
        detect(
          unanswered,
          explain(() => {}),
        ),
      ),
    )
    expect(() => replay(events('a@0'), rule)).toThrow(/Move explain and monitor out/)
  })
})
