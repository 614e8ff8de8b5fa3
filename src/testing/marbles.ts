import { type Observable, VirtualTimeScheduler } from 'rxjs'
import { type RunHelpers, TestScheduler } from 'rxjs/testing'
import { refuse, show } from '../engine/errors.js'
import { align, type Marks } from './align.js'
import { equal, isObject } from './equal.js'
import { type Expected, Expectations } from './expectation.js'
import { Alphabet, type EventsOf, type Message } from './letters.js'
import { runOut } from './virtual-time.js'

type Subscriptions = Parameters<RunHelpers['expectSubscriptions']>[0]

/** A source made from a diagram. It logs its subscriptions, for `expectSubscriptions`. */
export type MarbleSource<E> = Observable<E> & { readonly subscriptions: Subscriptions }

type MakeSource = <Diagram extends string, const Values extends object = {}>(
  diagram: Diagram,
  values?: Values,
  error?: unknown,
) => MarbleSource<EventsOf<Diagram, Values>>

/** The helpers of RxJS's `TestScheduler.run`, with letters for events and matches. */
export interface MarbleHelpers extends Omit<RunHelpers, 'hot' | 'cold' | 'expectObservable'> {
  readonly hot: MakeSource
  readonly cold: MakeSource
  readonly expectObservable: <A>(
    actual: Observable<A>,
    subscription?: string,
  ) => {
    /** `error` is the error itself or some of its fields; without it, `#` is any error. */
    toBe(diagram: string, values?: Readonly<Record<string, Expected<A>>>, error?: unknown): void
  }
}

/**
 * Runs a marble test, under any test runner. It is `TestScheduler.run` with no set-up: a frame is
 * 1 ms, and a failure throws an error that shows the diagrams aligned.
 *
 *     marbles(({ hot, expectObservable, expectSubscriptions }) => {
 *       const source = hot('-a-a-b-|')
 *       const output = source.pipe(sequence({ first: 'a', then: 'b' }))
 *       expectObservable(output).toBe('-----m-|', { m: 'a@1 b' })
 *       expectSubscriptions(source.subscriptions).toBe('^------!')
 *     })
 *
 * In a source, the letter `a` at frame 1 is `{ type: 'a', at: 1 }` unless it is given a value:
 * `hot('-a-b', { a: { type: 'reading', celsius: 101 } })`. An expected match is written as:
 *
 *     'a b'                                    its events' letters, in declared order
 *     'a@1 b@5'                                the same, with their frames
 *     { events: 'a b', key: 7, time: 5 }       only the fields that matter
 *     { events: { first: 'a', rest: 'b b' } }  by operand
 *
 * Other outputs are compared in full. An expected letter with no value is the source's event of
 * that letter or, if there is none, any match.
 */
export function marbles(test: (helpers: MarbleHelpers) => void): void {
  const alphabet = new Alphabet()
  const expectations = new Expectations(alphabet)
  const hotLines: Marks[] = []

  const scheduler = new TestScheduler((actual: unknown[], expected: unknown[]) => {
    if ([...actual, ...expected].some((item) => isObject(item) && 'subscribedFrame' in item)) {
      compareSubscriptions(actual as Subscriptions, expected as Subscriptions)
    } else compareOutputs(actual as Message[], expected as Message[], expectations, hotLines)
  })

  scheduler.run((helpers) => {
    const source = (kind: 'hot' | 'cold'): MakeSource =>
      ((diagram: string, values?: object, error?: unknown) => {
        const made = helpers[kind](diagram, undefined, error)
        if (kind === 'hot') hotLines.push(made.messages.map((m) => [m.frame, symbolOf(m)]))
        alphabet.spell(made.messages, values)
        return made
      }) as MakeSource
    let unchecked = 0
    const flush = (): void => {
      for (const hot of scheduler.hotObservables.splice(0)) hot.setup()
      // The base class's flush runs timers without yet comparing anything.
      const runTimers = (): void => VirtualTimeScheduler.prototype.flush.call(scheduler)
      runOut(scheduler, runTimers, `End the source with '|', or unsubscribe with '!'.`)
      helpers.flush()
    }
    const returned: unknown = test({
      ...helpers,
      flush,
      hot: source('hot'),
      cold: source('cold'),
      expectObservable(actual, subscription) {
        const expectation = helpers.expectObservable(actual, subscription)
        unchecked++
        return {
          toBe(diagram, values = {}, error): void {
            unchecked--
            const wanted = [...diagram].map((letter): [string, Wanted] => [
              letter,
              Object.hasOwn(values, letter) ? { letter, value: values[letter] } : { letter },
            ])
            expectation.toBe(diagram, Object.fromEntries(wanted), { letter: '#', value: error })
          },
        }
      },
    })
    if (returned instanceof Promise)
      refuse('marbles: the test is async. Virtual time is synchronous.')
    if (unchecked > 0) refuse('marbles: an expectObservable checks nothing. Add .toBe(diagram).')
    flush()
  })
}

/** What an expected diagram holds in the place of a value or an error. */
interface Wanted {
  readonly letter: string
  readonly value?: unknown
}

function payloadOf({ notification }: Message): unknown {
  if (notification.kind === 'C') return undefined
  return notification.kind === 'N' ? notification.value : notification.error
}

function symbolOf(message: Message, letter = payloadOf(message) as string): string {
  return { N: letter, E: '#', C: '|' }[message.notification.kind]
}

function fitsError(actual: unknown, expected: unknown): boolean {
  if (expected === undefined || equal(actual, expected)) return true
  if (!isObject(actual) || !isObject(expected) || expected instanceof Error) return false
  return Object.entries(expected).every(([field, wanted]) => equal(actual[field], wanted))
}

function describeError(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : show(error)
}

function compareOutputs(
  actual: Message[],
  expected: Message[],
  expectations: Expectations,
  sources: Marks[],
): void {
  const wantedBy = (message: Message): Wanted => (payloadOf(message) as Wanted) ?? { letter: '|' }
  const fits = (found: Message, message: Message | undefined): boolean => {
    const { kind } = found.notification
    if (kind !== message?.notification.kind) return false
    const wanted = wantedBy(message)
    if (kind !== 'N') return fitsError(payloadOf(found), wanted.value)
    return 'value' in wanted
      ? expectations.fits(payloadOf(found), wanted.value)
      : expectations.fitsLetter(payloadOf(found), wanted.letter)
  }
  const isRight = (found: Message, index: number): boolean =>
    found.frame === expected[index]?.frame && fits(found, expected[index])
  if (actual.length === expected.length && actual.every(isRight)) return

  const legend = new Set<string>()
  for (const { letter, value } of expected.map(wantedBy)) {
    if (value !== undefined) legend.add(`expected ${letter} = ${describeError(value)}`)
  }
  let cause: unknown
  const found: Marks = actual.map((message, index) => {
    const like = [expected[index], ...expected].find((other) => fits(message, other))
    const symbol = symbolOf(message, like ? wantedBy(like).letter : '?')
    const payload = payloadOf(message)
    if (symbol === '#') cause = payload
    const text = symbol === '#' ? describeError(payload) : expectations.describe(payload)
    if (symbol !== '|') legend.add(`actual   ${symbol} at ${message.frame} = ${text}`)
    return [message.frame, symbol]
  })
  const wanted: Marks = expected.map((message) => [message.frame, wantedBy(message).letter])
  const names = [...sources.map(() => 'source'), 'expected', 'actual']
  fail('output', names, [...sources, wanted, found], [...legend], cause)
}

function compareSubscriptions(actual: Subscriptions, expected: Subscriptions): void {
  if (equal(actual, expected)) return
  const lines = (logs: Subscriptions): Marks[] =>
    logs.length === 0
      ? [[]]
      : logs.map(({ subscribedFrame: from, unsubscribedFrame: to }) => [
          [from, '^'],
          ...(to < Infinity ? [[to, '!'] as const] : []),
        ])
  const names = [...lines(expected).map(() => 'expected'), ...lines(actual).map(() => 'actual')]
  fail('subscriptions', names, [...lines(expected), ...lines(actual)], [])
}

function fail(
  what: string,
  names: string[],
  lines: Marks[],
  legend: string[],
  cause?: unknown,
): never {
  const diagrams = align(lines).map((line, index) => `${names[index]!.padEnd(8)} ${line}`)
  const text = [...diagrams, '', ...legend].map((line) => line && `  ${line}`).join('\n')
  throw new Error(`marbles: unexpected ${what}.\n\n${text}`, cause === undefined ? {} : { cause })
}
