import * as t from 'io-ts'
import { map, mergeMap, type Observable, of } from 'rxjs'
import { decode } from 'rxjs-cep'

export interface Quake {
  readonly id: string
  readonly time: number
  readonly magnitude: number
  readonly place: string
  /** The seismic network that reported it, such as `'ak'` for Alaska. */
  readonly network: string
  readonly longitude: number
  readonly latitude: number
}

const Feed = t.type({
  features: t.array(
    t.type({
      id: t.string,
      properties: t.type({
        type: t.string,
        time: t.number,
        mag: t.number,
        place: t.string,
        net: t.string,
      }),
      geometry: t.type({ coordinates: t.tuple([t.number, t.number, t.number]) }),
    }),
  ),
})

/** The earthquakes of a USGS GeoJSON feed, oldest first. Quarry blasts and explosions are left out. */
export function toQuakes(geojson: unknown): Observable<Quake> {
  return of(geojson).pipe(
    decode(Feed),
    mergeMap(({ features }) =>
      features
        .filter(({ properties }) => properties.type === 'earthquake')
        .sort((a, b) => a.properties.time - b.properties.time),
    ),
    map(({ id, properties: { time, mag, place, net }, geometry: { coordinates } }) => ({
      id,
      time,
      magnitude: mag,
      place,
      network: net,
      longitude: coordinates[0],
      latitude: coordinates[1],
    })),
  )
}

const EARTH_RADIUS_KM = 6371

/** The great-circle distance between two epicentres, by the haversine formula. */
export function distanceKm(a: Quake, b: Quake): number {
  const radians = (degrees: number): number => (degrees * Math.PI) / 180
  const haversine = (degrees: number): number => Math.sin(radians(degrees) / 2) ** 2
  const share =
    haversine(b.latitude - a.latitude) +
    Math.cos(radians(a.latitude)) *
      Math.cos(radians(b.latitude)) *
      haversine(b.longitude - a.longitude)
  return 2 * EARTH_RADIUS_KM * Math.asin(Math.sqrt(share))
}
