import { readFileSync } from 'node:fs'
import type { Observable } from 'rxjs'
import { type Quake, toQuakes } from './quakes.js'

/** A week of the USGS feed, from 31 January 2018, as the package vega-datasets has it. */
export function readWeek(): Observable<Quake> {
  const file = new URL('../../node_modules/vega-datasets/data/earthquakes.json', import.meta.url)
  return toQuakes(JSON.parse(readFileSync(file, 'utf8')))
}
