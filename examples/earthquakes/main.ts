// Runs all four patterns over a real week of earthquakes, and prints a few findings of each.
import { lastValueFrom, type OperatorFunction, toArray } from 'rxjs'
import { detect, eventTime, type Match } from 'rxjs-cep'
import type { Quake } from './quakes.js'
import { bothHemispheres, busyNetworks, swarms, withoutAftershock } from './rules.js'
import { readWeek } from './week.js'

const week = readWeek()
const shown = process.argv.includes('--all') ? Infinity : 3

const utc = (time: number): string => new Date(time).toISOString().slice(0, 16).replace('T', ' ')
const label = (quake: Quake): string => `M${quake.magnitude.toFixed(1)} ${quake.place}`
const minutes = ({ start, end }: Match): string => `${Math.ceil((end - start) / 60_000)} min`

async function report<M extends Match>(
  heading: string,
  rule: OperatorFunction<Quake, M>,
  describe: (match: M) => string,
): Promise<void> {
  const matches = await lastValueFrom(
    week.pipe(
      detect(
        rule,
        eventTime((quake) => quake.time),
      ),
      toArray(),
    ),
  )
  console.log(`\n${matches.length} ${heading}`)
  for (const match of matches.slice(0, shown)) {
    console.log(`  ${utc(match.time)}  ${describe(match)}`)
  }
  if (matches.length > shown) {
    console.log(`  and ${matches.length - shown} more, which "npm start -- --all" lists`)
  }
}

const quakes = await lastValueFrom(week.pipe(toArray()))
const [from, to] = [quakes[0]!, quakes.at(-1)!].map((quake) => utc(quake.time))
console.log(`In ${quakes.length} earthquakes from ${from} to ${to} UTC (data: USGS):`)

await report(
  'swarms: a quake and three more within 50 km and an hour (sequence)',
  swarms(),
  (match) => `4 quakes in ${minutes(match)}, from ${label(match.events.first)}`,
)
await report(
  'pairs of M4.8+ quakes, north and south of the equator, within 30 minutes (conjunction)',
  bothHemispheres(),
  ({ events: { north, south } }) => `${label(north)}, and ${label(south)}`,
)
await report(
  'M5.5+ quakes with no other within 100 km in the next 24 hours (absence)',
  withoutAftershock(),
  ({ events, start }) => `nothing since ${label(events.after)}, at ${utc(start)}`,
)
await report(
  'busy spells: ten quakes in an hour from one seismic network (threshold)',
  busyNetworks(),
  (match) => `network ${match.key}: ${match.value} quakes in ${minutes(match)}`,
)
