import { map, mergeMap, type Observable, toArray } from 'rxjs'
import { fromFetch } from 'rxjs/fetch'
import { detect, partitionBy, replay, threshold } from 'rxjs-cep'
import { type Quake, toQuakes } from '../../../earthquakes/quakes.js'
import { bothHemispheres, swarms, withoutAftershock } from '../../../earthquakes/rules.js'
import { type Feed, feed, type Rule, rule } from '../feed.js'
import { DAY, duration } from '../format.js'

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
      { label: 'Swarm radius, in km', initial: 50, min: 0 },
      ' km and an hour',
    ],
    build: (radiusKm) => swarms(radiusKm),
    summarise: ({ events, start, end }) => `4 in ${duration(end - start)}, ${events.first.place}`,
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
    wording: ['M5.5+, then nothing within 100 km for 24 hours'],
    build: () => withoutAftershock(),
    summarise: ({ events }) => labelOf(events.after),
  }),
  rule({
    name: 'Busy network',
    pattern: 'threshold',
    wording: [
      'One network reports ',
      { label: 'Quakes in an hour', initial: 10, min: 1 },
      ' in an hour; clears at half that',
    ],
    // Unlike busyNetworks(), it has a limit to change and reports its clearing.
    build: (atLeast) =>
      detect(
        threshold<Quake>({ over: '1h', atLeast, clearAt: atLeast / 2, emit: 'changes' }),
        partitionBy((quake) => quake.network),
      ),
    summarise: ({ key, value }) => `${key}: ${value} quakes in an hour`,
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
        drawAs: 'dots',
        span: DAY,
        events: replay(quakes, { timeOf: (quake) => quake.time, speed }),
        period: { from: quakes[0]!.time, to: quakes.at(-1)!.time },
        rules,
      }),
    ),
  )
}
