/** Phase 4: every 20 deliveries, a driver's ranking is reviewed. */
import type { OperatorFunction } from 'rxjs'
import { countWindow, deferred, derive, detect, partitionBy, sequence, threshold } from 'rxjs-cep'
import type { Delivery, Improvement, Overdue, Review } from './events.js'

export const reviews: OperatorFunction<Delivery | Overdue, Review> = detect(
  threshold({ of: 'late delivery', atLeast: 0 }),
  deferred(),
  countWindow({ size: 20, of: 'delivery' }),
  partitionBy((e) => e.driver),
  derive(({ key, time, value: alerts }) => ({
    type: 'review',
    at: time,
    driver: key,
    change: alerts === 0 ? 1 : alerts > 5 ? -1 : 0,
  })),
)

export const improvements: OperatorFunction<Review, Improvement> = detect(
  sequence((s) =>
    s
      .step('fall', (review) => review.change < 0)
      .step('rise', (review) => review.change > 0, { gap: 'strict' }),
  ),
  partitionBy((e) => e.driver),
  derive(({ key, time }) => ({ type: 'improvement', at: time, driver: key })),
)
