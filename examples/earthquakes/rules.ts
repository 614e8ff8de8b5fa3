// Each rule leaves its clock to the caller, who adds eventTime.
import type { OperatorFunction } from 'rxjs'
import { absence, conjunction, consume, detect, partitionBy, select } from 'rxjs-cep'
import { type Alarm, type Match, sequence, threshold } from 'rxjs-cep'
import { distanceKm, type Quake } from './quakes.js'

const anyQuake = (): boolean => true

/** Sequence: a quake, then the next three near it, all within an hour. */
export function swarms(
  radiusKm = 50,
): OperatorFunction<Quake, Match<{ first: Quake; others: Quake[] }>> {
  return detect(
    sequence(
      (s) =>
        s.step('first', anyQuake).many('others', anyQuake, {
          min: 3,
          max: 3,
          gap: 'nearest',
          where: (quake, { first }) => distanceKm(first, quake) <= radiusKm,
        }),
      { within: '1h' },
    ),
    select({ first: 'each' }),
    consume('none'),
  )
}

/** Conjunction: strong quakes north and south of the equator within half an hour, in either order. */
export function bothHemispheres(): OperatorFunction<Quake, Match<{ north: Quake; south: Quake }>> {
  return conjunction(
    {
      north: (quake) => quake.magnitude >= 4.8 && quake.latitude > 0,
      south: (quake) => quake.magnitude >= 4.8 && quake.latitude < 0,
    },
    { within: '30m' },
  )
}

/** Absence: a strong quake with no other within 100 km in the next day. */
export function withoutAftershock(): OperatorFunction<Quake, Match<{ after: Quake }>> {
  return absence({
    after: (quake) => quake.magnitude >= 5.5,
    missing: anyQuake,
    where: (quake, { after }) => distanceKm(after, quake) <= 100,
    within: '24h',
  })
}

/** Threshold: one network reports ten quakes in an hour. It must calm down to five before it counts again. */
export function busyNetworks(): OperatorFunction<
  Quake,
  Alarm & { readonly key: string; readonly value: number }
> {
  return detect(
    threshold({ aggregate: 'count', over: '1h', atLeast: 10, clearAt: 5 }),
    partitionBy((quake) => quake.network),
  )
}
