/**
 * What the compiler accepts as an operand, and how each kind narrows an event. Where a type is only
 * renamed with `infer`, that stops the compiler from inferring it backwards through a mapped type.
 */

import type { Unless } from './unless.js'

type Primitive = string | number | bigint | boolean | symbol | null | undefined

/** The values of `event.type`. */
export type TypeOf<E> = E extends { readonly type: infer Type extends string } ? Type : never

/** What an operand needs of an io-ts codec. */
type Codec = {
  readonly name: string
  readonly is: (event: unknown) => boolean
}

/** Without this, any string would pass for a field `length`, and any function for a field `name`. */
type PlainObject = {
  readonly [Symbol.iterator]?: never
  readonly [Symbol.hasInstance]?: never
}

/** Some fields of an event, with the values that they must have. */
type Fields<E> = E extends Primitive | Date | readonly unknown[] | ((...args: never) => unknown)
  ? never
  : E extends infer Event extends object
    ? SomeOf<Event>
    : never

type SomeOf<E> = PlainObject & { readonly [Name in keyof E]?: FieldValue<E[Name]> }

type FieldValue<Value> = unknown extends Value
  ? Primitive | object
  : Extract<Value, Primitive> | Fields<Value>

/** An operand whose functions are of the type `Predicate`, which may take more than the event. */
export type OperandWith<E, Predicate> =
  TypeOf<E> | Predicate | Fields<E> | Codec | readonly (TypeOf<E> | Predicate | Fields<E> | Codec)[]

/**
 * Says which events fit: a value of `event.type`, a predicate or type guard, an object of fields
 * that must be equal, an io-ts codec, or a list of those, of which any may fit.
 */
export type Operand<E> =
  | TypeOf<E>
  | ((event: E) => boolean)
  | Fields<E>
  | Codec
  | readonly (TypeOf<E> | ((event: E) => boolean) | Fields<E> | Codec)[]

/**
 * Refuses an object of fields that no event can have, as when one name is misspelt. The compiler
 * does not look for unknown fields in an argument whose type it infers.
 */
export type Possible<E, O> = Unless<
  [Impossible<E, O>] extends [never] ? 'right' : 'wrong',
  'No event has all these fields. Check their names and values.'
>

type Impossible<E, O> = O extends readonly (infer Member)[]
  ? ImpossibleOne<E, Member>
  : ImpossibleOne<E, O>

type ImpossibleOne<E, O> = O extends Primitive | Codec | ((...args: never) => unknown)
  ? never
  : [FittingOne<E, O>] extends [never]
    ? O
    : never

/** The events of type `E` that can fit the operand `O`. */
export type Fitting<E, O> = O extends readonly (infer Member)[]
  ? FittingOne<E, Member>
  : FittingOne<E, O>

type FittingOne<E, O> = O extends string
  ? E extends { readonly type: infer Type }
    ? O extends Type
      ? E
      : never
    : never
  : O extends (event: unknown) => event is infer Guarded
    ? Passing<E, Guarded>
    : O extends ((event: E) => event is infer Guarded extends E)
      ? Guarded
      : O extends { readonly is: (event: unknown) => event is infer Decoded }
        ? Passing<E, Decoded>
        : O extends Codec | ((...args: never) => unknown)
          ? E
          : {} extends O
            ? E
            : O extends infer Wanted
              ? Having<E, Wanted>
              : never

type Passing<E, Guarded> = [Extract<E, Guarded>] extends [never] ? E & Guarded : Extract<E, Guarded>

/** The members of `E` whose fields can have the values `Wanted`, with those fields narrowed. */
type Having<E, Wanted> = unknown extends E
  ? E
  : E extends object
    ? keyof Wanted extends keyof E
      ? With<E, { -readonly [Name in keyof Wanted]: Equal<E[Name & keyof E], Wanted[Name]> }>
      : never
    : never

type With<E, Narrowed> = true extends {
  [Name in keyof Narrowed]: [Narrowed[Name]] extends [never] ? true : false
}[keyof Narrowed]
  ? never
  : E extends Narrowed
    ? E
    : E & Narrowed

/** The members of a field's type that can equal `Wanted`. */
type Equal<Value, Wanted> = unknown extends Value
  ? Value
  : Wanted extends object
    ? Having<Value, Wanted>
    : Value extends Wanted
      ? Value
      : Wanted extends Value
        ? Value
        : never

/** One event for each named operand. */
export type Bound<E, Operands> = {
  -readonly [Name in keyof Operands]: Fitting<E, Operands[Name]>
} & {}
