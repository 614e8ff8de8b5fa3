/** Phase 3: a pickup or delivery that is not confirmed in time raises an alert. */
import type { OperatorFunction } from 'rxjs'
import { absence, derive, detect, partitionBy } from 'rxjs-cep'
import { type Assignment, MINUTE, type OrderEvent, type Overdue } from './events.js'

type Watch = OperatorFunction<OrderEvent | Assignment, Overdue>

export const latePickup: Watch = watch('pickup', (job) => job.pickupBy + 5 * MINUTE)
export const lateDelivery: Watch = watch('delivery', (job) => job.deliverBy + 10 * MINUTE)

function watch(missing: 'pickup' | 'delivery', dueAt: (job: Assignment) => number): Watch {
  return detect(
    absence({ after: 'assignment', missing, within: (job) => dueAt(job) - job.at }),
    partitionBy((e) => e.order),
    derive(({ time, events: { after: job } }) => ({
      type: `late ${missing}`,
      at: time,
      order: job.order,
      driver: job.driver,
    })),
  )
}
