import { refuse, show } from './errors.js'

/** Says which events fit: a value of `event.type`, a predicate, or a type guard. */
export type Operand<E> =
  (E extends { readonly type: infer Type extends string } ? Type : never) | ((event: E) => boolean)

/** The events of type `E` that can fit the operand `O`. */
export type Fitting<E, O> = O extends string
  ? E extends { readonly type: infer Type }
    ? O extends Type
      ? E
      : never
    : never
  : O extends (event: unknown) => event is infer Guarded
    ? [Extract<E, Guarded>] extends [never]
      ? E & Guarded
      : Extract<E, Guarded>
    : O extends ((event: E) => event is infer Guarded extends E)
      ? Guarded
      : E

/** One event for each named operand. */
export type Bound<E, Operands> = {
  -readonly [Name in keyof Operands]: Fitting<E, Operands[Name]>
} & {}

/** An operand at run time. A string stays a string, because comparing is cheaper than calling. */
export type Test = string | ((event: unknown) => boolean)

export function toTest(operand: unknown, option: string): Test {
  return typeof operand === 'string' || typeof operand === 'function'
    ? (operand as Test)
    : refuse(`${option} is ${show(operand)}. Write an event type, a predicate or a type guard.`)
}

export function fits(test: Test, event: unknown): boolean {
  return typeof test === 'string'
    ? (event as { type?: unknown } | undefined)?.type === test
    : test(event)
}

/** The event types that the operands name; undefined if one is a function. */
export function typesOf(tests: readonly (Test | undefined)[]): readonly string[] | undefined {
  return tests.every((test) => typeof test === 'string') ? tests : undefined
}

export function isOfType(types: readonly string[], event: unknown): boolean {
  const type = (event as { type?: unknown } | undefined)?.type
  for (let index = 0; index < types.length; index++) if (types[index] === type) return true
  return false
}
