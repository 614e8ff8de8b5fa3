import type { OperatorFunction } from 'rxjs'
import {
  type Alarm,
  detect,
  type Duration,
  network,
  type NetworkBuilder,
  partitionBy,
  silence,
  sustained,
} from 'rxjs-cep'

export interface Reading {
  readonly gateway: string
  readonly sensor: string
  readonly timestamp: number
  readonly value: number
}

export interface Limits {
  /** The highest temperature that is in order. */
  readonly above: number
  /** The lowest, if there is one. */
  readonly below?: number | undefined
  /** How long a sensor may stay beyond either. */
  readonly hold: Duration
  /** How long a sensor may be silent. */
  readonly silence: Duration | 'off'
}

type Finding = Alarm<{ readonly last?: Reading | undefined }>

/** The rules are named, so that a restart with other limits or further rules keeps the state of each. */
export function rules(limits: Limits) {
  const { above, below, hold } = limits
  const value = (reading: Reading): number => reading.value
  const named: Record<string, OperatorFunction<Reading, Finding>> = {
    overheating: sustained<Reading>({ value, above, for: hold }),
  }
  if (below !== undefined) named.freezing = sustained<Reading>({ value, below, for: hold })
  if (limits.silence !== 'off') named.silence = silence<Reading>({ for: limits.silence })
  return detect(
    network((empty: NetworkBuilder<Reading>) =>
      Object.entries(named).reduce(
        (all, [name, rule]) => all.rule(name, 'source', rule),
        empty as NetworkBuilder<Reading, Record<string, Finding>>,
      ),
    ),
    partitionBy((reading) => `${reading.gateway}/${reading.sensor}`),
  )
}
