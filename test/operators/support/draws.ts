import { CepError } from 'rxjs-cep'
import { marbles } from 'rxjs-cep/testing'
import { from, type OperatorFunction } from 'rxjs'
import { expect } from 'vitest'

/** What a letter of a diagram stands for. */
export interface Letter {
  readonly type: string
  readonly at: number
}

export type Rule<A = unknown> = OperatorFunction<Letter, A>

/** A marble test of one rule, which must also hold one subscription for as long as it runs. */
export function draws<A>(
  rule: Rule<A>,
  source: string,
  expected: string,
  values: Record<string, unknown> = {},
  error?: object,
): void {
  marbles(({ hot, expectObservable, expectSubscriptions }) => {
    const letters = hot(source)
    const output = (rule as Rule)(letters as never)
    const frames = expected.trim()
    const ending = /\([^)]*[|#]\)$|[|#]$/.exec(frames)!
    expectObservable(output).toBe(expected, values as never, error)
    expectSubscriptions(letters.subscriptions).toBe(`^${'-'.repeat(ending.index - 1)}!`)
  })
}

/** The outputs for a synchronous source. An error is thrown. */
export function outputs<A>(rule: Rule<A>, events: Iterable<Letter>): A[] {
  const all: A[] = []
  let failure: { error: unknown } | undefined
  from(events)
    .pipe(rule)
    .subscribe({ next: (output) => all.push(output), error: (error) => (failure = { error }) })
  if (failure) throw failure.error
  return all
}

/** One event for each letter, at the times 0, 1, 2 and so on. */
export const spell = (letters: string): Letter[] =>
  Array.from(letters, (type, at) => ({ type, at }))

/** Expects a `CepError` with this code, whose message has all of `parts`. */
export function fails(code: string, action: () => unknown, ...parts: string[]): void {
  let thrown: unknown
  try {
    action()
  } catch (error) {
    thrown = error
  }
  expect(thrown).toBeInstanceOf(CepError)
  expect(thrown).toMatchObject({ code })
  for (const part of parts) expect((thrown as Error).message).toContain(part)
}

export const refuses = (build: () => Rule, ...parts: string[]) => fails('config', build, ...parts)
