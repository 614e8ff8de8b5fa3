/** What the compiler accepts as a step of `sequence` or `conjunction`, and what that step binds. */
import type { Observable } from 'rxjs'
import type { Fitting, Operand } from '../engine/operand.js'

/**
 * A rule on events of the type `E`. With one signature, the compiler could not tell whether an arrow
 * function beside it takes an event or a stream. It passes over a type with two that it can't merge.
 */
export type RuleOn<E> = {
  <_Unused>(source: Observable<E>): Observable<unknown>
  (source: Observable<E>): Observable<unknown>
}

/** An operand, or a rule whose matches take the place of events. */
export type StepOperand<E> = Operand<E> | RuleOn<E>

/** What the step `O` binds: an event that fits it, or an output of its rule. */
export type Binding<E, O> = O extends (source: never) => Observable<infer Output>
  ? Output
  : Fitting<E, O>

/** What each named step binds. */
export type Bindings<E, Steps> = {
  -readonly [Name in keyof Steps]: Binding<E, Steps[Name]>
} & {}
