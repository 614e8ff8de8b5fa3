import type { OperatorFunction } from 'rxjs'
import { describe, toOperator } from '../engine/operator.js'
import type { Run } from '../engine/run.js'

/** The same rule, with `watch` called for each run. Its structure is untouched, so checkpoints still fit. */
export function attach<E, A>(
  rule: OperatorFunction<E, A>,
  user: string,
  watch: (run: Run) => void,
): OperatorFunction<E, A> {
  const description = describe(rule, user)
  return toOperator({ ...description, attachments: [...description.attachments, watch] })
}
