import type { OperatorFunction } from 'rxjs'
import type { Match } from '../engine/match.js'
import type { Fitting, Operand, Possible } from '../engine/operand.js'
import { type Condition, quantifier, type QuantifierOptions } from './common/quantifier.js'
import type { Ends } from './common/stretch.js'

/**
 * Emits at the close of a window in which at least one event fitted `when`.
 *
 *     source  -n-y--n-n---      y fits `when`, and n does not
 *     windows of 5 ms
 *     output  -----m------
 *
 * Outside any window, it decides at completion. Holds the first and the last event that fitted,
 * and `count` says how many did.
 */
export function sometimes<
  E,
  const Of extends Operand<E> & Possible<E, Of> = Operand<E>,
  const When extends Condition<E, Of> & Possible<Fitting<E, Of>, When> = Condition<E, Of>,
>(
  options: QuantifierOptions<Of, When>,
): OperatorFunction<E, Match<Ends<Fitting<Fitting<E, Of>, When>>> & { readonly count: number }> {
  return quantifier('sometimes', options)
}
