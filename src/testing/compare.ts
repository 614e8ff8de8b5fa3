import type { RunHelpers } from 'rxjs/testing'
import { show } from '../engine/errors.js'
import { isObject } from '../observe/events-in.js'
import { align, type Marks } from './align.js'
import { equal, isMatcher } from './equal.js'
import type { Expectations } from './expectation.js'
import type { Message } from './letters.js'

export type Subscriptions = Parameters<RunHelpers['expectSubscriptions']>[0]

/** What an expected diagram holds in the place of a value or an error. */
export interface Wanted {
  readonly letter: string
  readonly value?: unknown
}

export function payloadOf({ notification }: Message): unknown {
  if (notification.kind === 'C') return undefined
  return notification.kind === 'N' ? notification.value : notification.error
}

export function symbolOf(message: Message, letter = payloadOf(message) as string): string {
  return { N: letter, E: '#', C: '|' }[message.notification.kind]
}

function fitsError(actual: unknown, expected: unknown): boolean {
  if (expected === undefined || equal(actual, expected)) return true
  if (expected instanceof Error || isMatcher(expected)) return false
  if (!isObject(actual) || !isObject(expected)) return false
  return Object.entries(expected).every(([field, wanted]) => equal(actual[field], wanted))
}

export function describeError(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : show(error)
}

export function compareOutputs(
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

export function compareSubscriptions(actual: Subscriptions, expected: Subscriptions): void {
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
