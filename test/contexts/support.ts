import fc from 'fast-check'
import { from, type Observable, type OperatorFunction } from 'rxjs'
import { definePattern } from 'rxjs-cep'
import type { Marble } from 'rxjs-cep/testing'

/** Emits every event of its window at the close, so that a test sees just what a context did. */
export function contents<E = Marble>({ whenEmpty = false } = {}) {
  return definePattern<E, { all: E[] }, { events: { all: E[] } }>({
    name: 'contents',
    reportsWhenEmpty: whenEmpty,
    initial: () => ({ all: [] }),
    onEvent: ({ all }, event) => void all.push(event),
    onClose({ all }, { emit }) {
      if (whenEmpty || all.length > 0) emit({ events: { all } })
    },
    isIdle: ({ all }) => !whenEmpty && all.length === 0,
  })
}

/** Emits each event at once, as a match, and keeps nothing. */
export function echo<E = Marble>() {
  return definePattern<E, object, { events: { event: E } }>({
    name: 'echo',
    initial: () => ({}),
    onEvent: (_, event, { emit }) => emit({ events: { event } }),
    isIdle: () => true,
  })
}

/** `'a@1 b@3'` as events. */
export function events(text: string): Marble[] {
  return text.split(' ').map((word) => ({ type: word.split('@')[0]!, at: +word.split('@')[1]! }))
}

/** The same, arriving at their own times. */
export function arrivals(text: string): [number, Marble][] {
  return events(text).map((event) => [event.at, event])
}

export function spell(list: readonly Marble[]): string {
  return list.map(({ type, at }) => `${type}@${at}`).join(' ')
}

export const at = (event: Marble) => event.at
export const type = (event: Marble) => event.type

/** All that a synchronous stream emits. Its error is thrown. */
export function drain<A>(stream: Observable<A>): A[] {
  const outputs: A[] = []
  let end: { error?: unknown } | undefined
  stream.subscribe({
    next: (output) => outputs.push(output),
    error: (error: unknown) => (end = { error }),
    complete: () => (end = {}),
  })
  if (!end) throw new Error('The stream did not end.')
  if ('error' in end) throw end.error
  return outputs
}

export function replay<E, A>(list: readonly E[], rule: OperatorFunction<E, A>): A[] {
  return drain(from(list).pipe(rule))
}

/** Streams in time order, with many ties. */
export function streams(types: string, longestStep = 4): fc.Arbitrary<Marble[]> {
  const step = fc.tuple(fc.constantFrom(...types.split('')), fc.nat(longestStep))
  return fc.array(step, { minLength: 1, maxLength: 25, size: 'max' }).map((steps) => {
    let time = 0
    return steps.map(([letter, gap]) => ({ type: letter, at: (time += gap) }))
  })
}

export const SEEDED = { seed: 20_240_331, numRuns: 300 }
