import { detect, inclusive, limits, partitionBy, silence, sustained } from 'rxjs-cep'
import { type Point, type Rule, rule } from '../feed.js'
import { duration, MINUTE, SECOND } from '../format.js'

/** More sensors than this are reported and left out, so that no feed can fill the tab's memory. */
const MOST_SENSORS = 1000

export function toPoint(time: number, value: number, sensor = 'sensor'): Point {
  return { time, value, key: sensor, label: `${value}` }
}

interface Pace {
  readonly unit: 'minutes' | 'seconds'
  readonly hot: number
  readonly quiet: number
}

export function sensorRules({ unit, hot, quiet }: Pace, skip: (error: Error) => void): Rule[] {
  const ms = unit === 'minutes' ? MINUTE : SECOND
  const bounds = { keys: MOST_SENSORS, onOverflow: (_: unknown, error: Error) => skip(error) }
  return [
    rule({
      name: 'Too high',
      pattern: 'sustained',
      wording: [
        'A sensor stays above ',
        { label: 'Highest value', initial: 100, isLevel: true },
        ' for more than ',
        { label: `Time above, in ${unit}`, initial: hot, min: 0 },
        ` ${unit}`,
      ],
      build: (above, time) =>
        detect(
          sustained<Point>({
            value: (e) => e.value,
            above,
            for: inclusive(time * ms),
            emit: 'changes',
          }),
          limits(bounds),
          partitionBy((e) => e.key),
        ),
      summarise: ({ key, events, start, end }) =>
        `${key}: at ${events.last.label}, high for ${duration(end - start)}`,
    }),
    rule({
      name: 'No signal',
      pattern: 'silence',
      wording: [
        'A sensor sends nothing for more than ',
        { label: `Time silent, in ${unit}`, initial: quiet, min: 0 },
        ` ${unit}`,
      ],
      build: (time) =>
        detect(
          silence<Point>({ for: inclusive(time * ms), emit: 'changes' }),
          limits(bounds),
          partitionBy((e) => e.key),
        ),
      summarise: ({ key, start, end }) => `${key}: silent for ${duration(end - start)}`,
    }),
  ]
}
