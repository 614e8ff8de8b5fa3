import {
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
  /** How long a sensor may stay above it. */
  readonly hold: Duration
  /** How long a sensor may be silent. */
  readonly silence: Duration
}

/** The rules are named, so that a restart with other limits or further rules keeps the state of each. */
export function rules(limits: Limits) {
  const { above, hold } = limits
  return detect(
    network((rules: NetworkBuilder<Reading>) =>
      rules
        .rule(
          'overheating',
          'source',
          sustained<Reading>({ value: (r) => r.value, above, for: hold }),
        )
        .rule('silence', 'source', silence({ for: limits.silence })),
    ),
    partitionBy((reading) => `${reading.gateway}/${reading.sensor}`),
  )
}
