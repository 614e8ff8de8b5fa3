import type { OperatorFunction } from 'rxjs'
import { refuse } from '../engine/errors.js'
import type { Wrapper } from '../engine/operator.js'
import { toFunction } from '../engine/options.js'

/**
 * Builds a rule from a pattern and the policies and contexts around it, applied from left to
 * right, so the innermost comes first.
 *
 *     orders$.pipe(
 *       detect(
 *         absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
 *         partitionBy((e) => e.orderId),
 *         eventTime((e) => e.at),
 *       ),
 *     )
 *
 * `select`, `consume`, `deferred` and `limits` go before every context, and `eventTime` goes last.
 * Another order throws here, with the remedy. The pattern may also be a plain RxJS operator.
 */
export function detect<E, A>(pattern: OperatorFunction<E, A>): OperatorFunction<E, A>
export function detect<E, A, B>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
): OperatorFunction<E, B>
export function detect<E, A, B, C>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
): OperatorFunction<E, C>
export function detect<E, A, B, C, D>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
  d: Wrapper<E, C, D>,
): OperatorFunction<E, D>
export function detect<E, A, B, C, D, F>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
  d: Wrapper<E, C, D>,
  f: Wrapper<E, D, F>,
): OperatorFunction<E, F>
export function detect<E, A, B, C, D, F, G>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
  d: Wrapper<E, C, D>,
  f: Wrapper<E, D, F>,
  g: Wrapper<E, F, G>,
): OperatorFunction<E, G>
export function detect<E, A, B, C, D, F, G, H>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
  d: Wrapper<E, C, D>,
  f: Wrapper<E, D, F>,
  g: Wrapper<E, F, G>,
  h: Wrapper<E, G, H>,
): OperatorFunction<E, H>
export function detect<E, A, B, C, D, F, G, H, I>(
  pattern: OperatorFunction<E, A>,
  b: Wrapper<E, A, B>,
  c: Wrapper<E, B, C>,
  d: Wrapper<E, C, D>,
  f: Wrapper<E, D, F>,
  g: Wrapper<E, F, G>,
  h: Wrapper<E, G, H>,
  i: Wrapper<E, H, I>,
): OperatorFunction<E, I>
export function detect<E, A, B, C, D, F, G, H, I, J>(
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
export function detect<E, A, B, C, D, F, G, H, I, J, K>(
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
export function detect<E, A, B, C, D, F, G, H, I, J, K, L>(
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
export function detect(
  pattern: OperatorFunction<unknown, unknown>,
  ...wrappers: Wrapper<unknown, unknown, unknown>[]
): OperatorFunction<unknown, unknown> {
  return wrappers.reduce(
    (rule, wrap, index) => {
      const argument = `detect: argument ${index + 2}`
      try {
        const wrapped = toFunction(wrap, argument)(rule)
        if (typeof wrapped === 'function') return wrapped
      } catch (error) {
        // This is how an RxJS operator refuses a rule in place of a stream.
        if (!String(error).includes('Unable to lift')) throw error
      }
      return refuse(`${argument} is no context or policy. Put the pattern first, or use andThen.`)
    },
    toFunction(pattern, 'detect: the pattern'),
  )
}
