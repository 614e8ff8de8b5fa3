// The workloads, written with this library.
import type { Monoid } from 'fp-ts/lib/Monoid.js'
import type { OperatorFunction } from 'rxjs'
import { absence, conjunction, consume, detect, eventTime, partitionBy, select } from 'rxjs-cep'
import { type Duration, type EventTimeOptions, sequence, threshold } from 'rxjs-cep'
import type { Event } from './events.js'

export type Rule = OperatorFunction<Event, unknown>
type Clock = EventTimeOptions<Event>

export const onEventTime = (rule: Rule, clock?: Clock): Rule =>
  detect(
    rule,
    eventTime((event) => event.time, clock),
  )

export const perKey = (rule: Rule): Rule =>
  detect(
    rule,
    partitionBy((event) => event.key),
  )

export const nearestChain = (): Rule =>
  detect(
    sequence({ a: 'A', b: 'B', c: 'C' }, { gap: 'nearest', within: '10s' }),
    select('each'),
    consume('none'),
  )

export const w1 = (clock?: Clock): Rule => onEventTime(perKey(nearestChain()), clock)

export const w2 = (clock?: Clock): Rule =>
  onEventTime(perKey(absence({ after: 'A', missing: 'B', within: '5s' })), {
    atEnd: 'expire',
    ...clock,
  })

export const w3 = (
  clock?: Clock,
  over: Duration = '60s',
  aggregate: 'avg' | 'min' | 'max' | Monoid<number> = 'avg',
): Rule => {
  const options = { value: (event: Event) => event.value, over, above: 550, emit: 'each' } as const
  const rule: Rule =
    typeof aggregate === 'string'
      ? threshold({ ...options, aggregate })
      : threshold({ ...options, aggregate })
  return onEventTime(perKey(rule), clock)
}

export const w4 = (clock?: Clock): Rule =>
  onEventTime(perKey(conjunction({ a: 'A', b: 'B' }, { within: '5s' })), clock)

export const w5 = (within: number): Rule =>
  onEventTime(
    detect(
      sequence({ a: 'A', b: 'B', c: 'C', e: 'E' }, { within }),
      select('each'),
      consume('none'),
    ),
  )
