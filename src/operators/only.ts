import type { OperatorFunction } from 'rxjs'
import { describePattern } from '../engine/description.js'
import type { Machine, Site } from '../engine/machine.js'
import type { Stamp } from '../engine/match.js'
import { fits, type Fitting, type Operand, toTest } from '../engine/operand.js'
import { toOperator } from '../engine/operator.js'

/**
 * Passes on the events that fit an operand, unchanged. It is `filter` for use inside a network or a
 * chain that has a checkpoint, which no plain operator may have.
 *
 *     source      -a-b-a-|
 *     only('a')   -a---a-|
 *
 * An event that is an interval stays one. Holds nothing.
 */
export function only<E, const Wanted extends Operand<E>>(
  operand: Wanted,
): OperatorFunction<E, Fitting<E, Wanted>> {
  const test = toTest(operand, 'only: the argument')
  const compile = ({ run, out, trace, startOf }: Site): Machine => ({
    reportsWhenEmpty: false,
    create: (parent) => ({ parent }),
    onEvent(state, event, time): void {
      if (!fits(test, event)) return trace?.(state, { kind: 'unfitted', event })
      const start = startOf ? startOf(event) : time
      const stamp: Stamp = { events: { event }, start, end: time, time, detectedAt: run.now }
      if (start < time) stamp.interval = { start, end: time }
      out.emit(state.parent, event, stamp)
    },
    close(): void {},
    isIdle: () => true,
  })
  return toOperator(describePattern('only', operand, compile, { intervals: true }))
}
