import { detect, inclusive, limits, partitionBy, silence, sustained } from 'rxjs-cep'
import { type Feed, isPoint, isTick, type Limit, MOST_KEYS, type Point, rule } from '../feed.js'
import type { Tick, Timed } from '../feed.js'
import { lasting, MINUTE, number, SECOND } from '../format.js'

export function toPoint(timed: Timed, value: number, sensor = 'sensor'): Point {
  return { ...timed, value, key: sensor, label: number(value) }
}

interface Scale {
  readonly unit: 'minutes' | 'seconds'
  /** How long a sensor may be high, and how long silent, until the user says otherwise. */
  readonly hot: number
  readonly quiet: number
  /** The range of the values. */
  readonly lowest: number
  readonly highest: number
}

type SensorRules = Pick<Feed, 'keyName' | 'drawAs' | 'rules' | 'longestGap'>

/** What a file and a socket of sensor readings have in common. */
export function sensorRules(scale: Scale, skip: (why: string) => void): SensorRules {
  const { unit, hot, quiet } = scale
  const ms = unit === 'minutes' ? MINUTE : SECOND
  const onOverflow = (): void => skip(`Only the first ${number(MOST_KEYS)} sensors are watched.`)
  const wait = (what: string, initial: number): Limit => ({
    label: `${what}, in ${unit}`,
    initial,
    min: 0,
    slider: { min: 1, max: initial * 6, step: 1 },
  })
  // Ticks go to every sensor, and `of` keeps them from counting as readings.
  const tooHigh = rule({
    name: 'Too high',
    pattern: 'sustained',
    wording: [
      'A sensor stays above ',
      { label: 'Highest value', initial: 100, slider: sliderOver(scale), isLevel: true },
      ' for more than ',
      wait('Time above', hot),
      ` ${unit}`,
    ],
    clears: true,
    build: (above, time) =>
      detect(
        sustained<Point | Tick, typeof isPoint>({
          of: isPoint,
          value: (e) => e.value,
          above,
          for: inclusive(time * ms),
          emit: 'lifecycle',
        }),
        // The other rule holds every sensor, and reports those that are too many.
        limits({ keys: MOST_KEYS, onOverflow: () => {} }),
        partitionBy((e) => e.key, { broadcast: isTick }),
      ),
    summarise: ({ key, state }, episode) =>
      state === 'pending'
        ? key
        : `${key}: high ${lasting(episode)}, reaching ${number(episode.highest!)}`,
  })
  const noSignal = rule({
    name: 'No signal',
    pattern: 'silence',
    wording: ['A sensor sends nothing for more than ', wait('Time silent', quiet), ` ${unit}`],
    clears: true,
    build: (time) =>
      detect(
        silence<Point | Tick, typeof isPoint>({
          of: isPoint,
          for: inclusive(time * ms),
          emit: 'lifecycle',
        }),
        limits({ keys: MOST_KEYS, onOverflow }),
        partitionBy((e) => e.key, { broadcast: isTick }),
      ),
    summarise: ({ key }, episode) => `${key}: silent ${lasting(episode)}`,
  })
  return {
    keyName: 'Sensor',
    drawAs: 'lines',
    rules: [tooHigh, noSignal],
    longestGap: ([, silent]) => silent![0]! * ms,
  }
}

/** Covers the values in round steps, of which there are between a hundred and a thousand. */
function sliderOver({ lowest, highest }: Scale): Limit['slider'] {
  const step = Number(`1e${Math.floor(Math.log10(highest - lowest || 1)) - 2}`)
  const round = (steps: number): number => +(steps * step).toPrecision(12)
  return { min: round(Math.floor(lowest / step)), max: round(Math.ceil(highest / step)), step }
}
