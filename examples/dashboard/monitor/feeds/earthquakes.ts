import { map, mergeMap, type Observable, toArray } from 'rxjs'
import { fromFetch } from 'rxjs/fetch'
import { absence, detect, partitionBy, replay, threshold } from 'rxjs-cep'
import { distanceKm, type Quake, toQuakes } from '../../../earthquakes/quakes.js'
import { bothHemispheres, swarms } from '../../../earthquakes/rules.js'
import { type Feed, feed, type Rule, rule } from '../feed.js'
import { DAY, duration, lasting } from '../format.js'

const WEEK = new URL(
  '../../../../node_modules/vega-datasets/data/earthquakes.json',
  import.meta.url,
)

const labelOf = (quake: Quake): string => `M${quake.magnitude.toFixed(1)} ${quake.place}`

const rules: Rule<Quake>[] = [
  rule({
    name: 'Swarm',
    pattern: 'sequence',
    wording: [
      'A quake, then three more within ',
      { label: 'Swarm radius, in km', initial: 50, min: 0, slider: { min: 1, max: 200, step: 1 } },
      ' km and an hour',
    ],
    build: (radiusKm) => swarms(radiusKm),
    summarise: ({ events: { first, others } }, { length }) => {
      const furthest = Math.max(...others.map((quake) => distanceKm(first, quake)))
      return `4 within ${duration(length)} and ${Math.ceil(furthest)} km (${first.place})`
    },
  }),
  rule({
    name: 'Both sides',
    pattern: 'conjunction',
    wording: ['M4.8+ north and south of the equator within 30 minutes'],
    build: () => bothHemispheres(),
    summarise: ({ events }) => `${labelOf(events.north)}, and ${labelOf(events.south)}`,
  }),
  rule({
    name: 'No aftershock',
    pattern: 'absence',
    wording: [
      'Magnitude ',
      {
        label: 'Least magnitude',
        initial: 5.5,
        slider: { min: 4, max: 7, step: 0.1 },
        isLevel: true,
      },
      ' or more, then nothing within 100 km for 24 hours',
    ],
    // Unlike withoutAftershock(), it has a limit to change and reports what is pending.
    build: (magnitude) =>
      absence({
        after: (quake: Quake) => quake.magnitude >= magnitude,
        missing: () => true,
        where: (quake, { after }) => distanceKm(after, quake) <= 100,
        within: '24h',
        emit: 'lifecycle',
      }),
    summarise: ({ events }) => labelOf(events.after),
  }),
  rule({
    name: 'Busy network',
    pattern: 'threshold',
    wording: [
      'One network reports ',
      { label: 'Quakes in an hour', initial: 10, min: 1, slider: { min: 2, max: 20, step: 1 } },
      ' in an hour; clears at half that',
    ],
    clears: true,
    // Unlike busyNetworks(), it has a limit to change and reports its clearing.
    build: (atLeast) =>
      detect(
        threshold<Quake>({ over: '1h', atLeast, clearAt: atLeast / 2, emit: 'lifecycle' }),
        partitionBy((quake) => quake.network),
      ),
    summarise: ({ key, value }, episode) =>
      `${key}: ${value} quakes in an hour, busy ${lasting(episode)}`,
  }),
]

/** A week of the USGS feed, as the package vega-datasets has it. */
export function earthquakes(speed: Observable<number>): Observable<Feed> {
  const selector = (response: Response): Promise<unknown> => {
    if (!response.ok) throw new Error(`The earthquakes did not load: HTTP ${response.status}.`)
    return response.json()
  }
  return fromFetch(WEEK.href, { selector }).pipe(
    mergeMap(toQuakes),
    map((quake) => ({
      ...quake,
      value: quake.magnitude,
      key: quake.network,
      label: labelOf(quake),
    })),
    toArray(),
    map((quakes) =>
      feed({
        title: 'A week of earthquakes, by magnitude',
        keyName: 'Network',
        drawAs: 'dots',
        span: DAY,
        events: replay(quakes, { timeOf: (quake) => quake.time, speed }),
        period: { from: quakes[0]!.time, to: quakes.at(-1)!.time },
        rules,
      }),
    ),
  )
}
