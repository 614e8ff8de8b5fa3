import type { Observable } from 'rxjs'
import { type RunHelpers, TestScheduler } from 'rxjs/testing'
import { refuse, show } from '../engine/errors.js'
import { isObject } from '../observe/events-in.js'
import type { Marks } from './align.js'
import {
  compareOutputs,
  compareSubscriptions,
  type Subscriptions,
  symbolOf,
  type Wanted,
} from './compare.js'
import { type Expected, Expectations } from './expectation.js'
import { Alphabet, type EventsOf, type Message } from './letters.js'
import { runOut } from './virtual-time.js'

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
    readonly toBe: (
      diagram: string,
      values?: Readonly<Record<string, Expected<A>>>,
      error?: unknown,
    ) => void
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
 * that letter or, if there is none, any match; the latter is refused beside a value that no letter
 * uses. A matcher such as `expect.closeTo(0.3)` can stand for any value or part of one.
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
    const written: [diagram: string, values: object][] = []
    const flush = (): void => {
      // Only now are all the sources known, and with them their letters.
      for (const [diagram, values] of written.splice(0)) checkNames(diagram, values, alphabet)
      for (const hot of scheduler.hotObservables.splice(0)) hot.setup()
      runOut(scheduler, `End the source with '|', or unsubscribe with '!'.`)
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
            written.push([diagram, values])
            const wanted = Array.from(diagram, (letter): [string, Wanted] => [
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

/** A misspelt name would leave its letter fitting any match, and its value unchecked. */
function checkNames(diagram: string, values: object, alphabet: Alphabet): void {
  const letters = TestScheduler.parseMarbles(diagram, undefined, undefined, false, true).flatMap(
    ({ notification }) => (notification.kind === 'N' ? [notification.value as string] : []),
  )
  const unused = Object.keys(values).find((name) => !letters.includes(name))
  const open = letters.find((one) => !Object.hasOwn(values, one) && !alphabet.letters.has(one))
  if (unused === undefined || open === undefined) return
  refuse(
    `marbles: the value ${show(unused)} is not used in ${show(diagram.trim())}, while the letter ${show(open)} has no value and would fit any match. Give each value the name of its letter.`,
  )
}
