// A pizza that is not delivered within 40 minutes of its order is free.
import { from } from 'rxjs'
import { absence, detect, eventTime, partitionBy } from 'rxjs-cep'

interface OrderEvent {
  readonly type: 'ordered' | 'delivered'
  readonly order: number
  readonly at: Date
}

const at = (time: string): Date => new Date(`2026-03-06T${time}Z`)

const evening: OrderEvent[] = [
  { type: 'ordered', order: 1, at: at('18:00') },
  { type: 'ordered', order: 2, at: at('18:05') },
  { type: 'ordered', order: 3, at: at('18:10') },
  { type: 'delivered', order: 1, at: at('18:39') },
  { type: 'delivered', order: 3, at: at('18:50') }, // On the deadline is too late.
  { type: 'ordered', order: 4, at: at('18:55') }, // Still has time when the log ends.
  { type: 'delivered', order: 2, at: at('19:02') },
]

from(evening)
  .pipe(
    detect(
      absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
      partitionBy((event) => event.order),
      eventTime((event) => event.at),
    ),
  )
  .subscribe(({ key, time }) => {
    console.log(`${new Date(time).toISOString().slice(11, 16)} order ${key} is free`)
  })
