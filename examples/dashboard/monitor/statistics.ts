import { type OperatorFunction, map, pipe } from 'rxjs'
import { detect, latestByKey, limits, partitionBy, rolling } from 'rxjs-cep'
import { MOST_KEYS, type Point } from './feed.js'

/** A number of events, and not a time, suits a feed of any pace, and bounds what is held. */
export const RECENT_EVENTS = 50

export interface Statistics {
  readonly key: string
  readonly latest: number | undefined
  readonly mean: number | undefined
  readonly lowest: number | undefined
  readonly highest: number | undefined
  readonly heardAt: number | undefined
}

const value = (point: Point): number => point.value

/** A table of each key's statistics over its latest events. */
export function statisticsByKey(): OperatorFunction<Point, ReadonlyMap<string, Statistics>> {
  return pipe(
    detect(
      rolling({
        over: { events: RECENT_EVENTS },
        stats: {
          latest: { aggregate: 'last', value },
          mean: { aggregate: 'avg', value },
          lowest: { aggregate: 'min', value },
          highest: { aggregate: 'max', value },
          heardAt: { aggregate: 'max', value: (point: Point) => point.time },
        },
      }),
      // The rules have the same limit, and report what is over it.
      limits({ keys: MOST_KEYS, onOverflow: () => {} }),
      partitionBy((point: Point) => point.key),
    ),
    map((match): Statistics => ({ key: match.key, ...match.value })),
    latestByKey({ every: 100 }),
  )
}
