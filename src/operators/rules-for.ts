import type { OperatorFunction } from 'rxjs'
import { refuse } from '../engine/errors.js'
import type { Wrapper } from '../engine/operator.js'
import { detect } from './detect.js'

/** `detect`, for events of the type `E`. */
export interface Detect<E> {
  <A>(pattern: OperatorFunction<E, A>): OperatorFunction<E, A>
  <A, B>(pattern: OperatorFunction<E, A>, b: Wrapper<E, A, B>): OperatorFunction<E, B>
  <A, B, C>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
  ): OperatorFunction<E, C>
  <A, B, C, D>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
  ): OperatorFunction<E, D>
  <A, B, C, D, F>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
  ): OperatorFunction<E, F>
  <A, B, C, D, F, G>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
  ): OperatorFunction<E, G>
  <A, B, C, D, F, G, H>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
    h: Wrapper<E, G, H>,
  ): OperatorFunction<E, H>
  <A, B, C, D, F, G, H, I>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
    h: Wrapper<E, G, H>,
    i: Wrapper<E, H, I>,
  ): OperatorFunction<E, I>
  <A, B, C, D, F, G, H, I, J>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
    h: Wrapper<E, G, H>,
    i: Wrapper<E, H, I>,
    j: Wrapper<E, I, J>,
  ): OperatorFunction<E, J>
  <A, B, C, D, F, G, H, I, J, K>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
    h: Wrapper<E, G, H>,
    i: Wrapper<E, H, I>,
    j: Wrapper<E, I, J>,
    k: Wrapper<E, J, K>,
  ): OperatorFunction<E, K>
  <A, B, C, D, F, G, H, I, J, K, L>(
    pattern: OperatorFunction<E, A>,
    b: Wrapper<E, A, B>,
    c: Wrapper<E, B, C>,
    d: Wrapper<E, C, D>,
    f: Wrapper<E, D, F>,
    g: Wrapper<E, F, G>,
    h: Wrapper<E, G, H>,
    i: Wrapper<E, H, I>,
    j: Wrapper<E, I, J>,
    k: Wrapper<E, J, K>,
    l: Wrapper<E, K, L>,
  ): OperatorFunction<E, L>
}

/**
 * Gives `detect` with the event type fixed, for rules that stand outside any `pipe`.
 *
 *     const rule = rulesFor<Order>()
 *
 *     export const unpaid = rule(
 *       absence({ after: 'ordered', missing: ['paid', 'cancelled'], within: '40m' }),
 *       partitionBy((e) => e.id),
 *     )
 *
 * The result is a rule like any other: `detect(unpaid, eventTime((e) => e.at))` goes on from it.
 */
export function rulesFor<E>(): Detect<E>
export function rulesFor(...given: unknown[]): Detect<unknown> {
  if (given.length > 0) refuse('rulesFor takes no argument. Write rulesFor()(pattern, …).')
  return detect
}
