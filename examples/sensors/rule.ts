import type { OperatorFunction } from 'rxjs'
import { type Alarm, type Duration, inclusive, sustained } from 'rxjs-cep'

export interface Reading {
  readonly timestamp: number
  readonly value: number
}

/** One alarm each time a machine stays above 100 degrees for more than `hold`. */
export function overheating<E extends Reading>(
  hold: Duration = '30m',
): OperatorFunction<E, Alarm<{ first: E; last: E }>> {
  // Readings come on a five-minute grid, so the one at exactly 30 minutes still has a say.
  return sustained<E>({ when: (reading) => reading.value > 100, for: inclusive(hold) })
}
