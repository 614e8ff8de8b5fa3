// The rule knows nothing of NATS: it runs as it is in one process. Its limits are short, for a demo.
import * as t from 'io-ts'
import type { OperatorFunction } from 'rxjs'
import {
  derive,
  detect,
  eventTime,
  network,
  type NetworkBuilder,
  partitionBy,
  silence,
  sustained,
} from 'rxjs-cep'

export const NAME = 'fleet'

export const Reading = t.type({ sensor: t.string, at: t.number, celsius: t.number })
export type Reading = t.TypeOf<typeof Reading>

export interface Trouble {
  readonly sensor: string | undefined
  readonly kind: 'overheating' | 'silence'
  readonly since: number
}

export const rule: OperatorFunction<Reading, Trouble> = detect(
  network((rules: NetworkBuilder<Reading>) =>
    rules
      .rule('overheating', 'source', sustained({ when: (e) => e.celsius > 100, for: '3s' }))
      .rule('silence', 'source', silence({ for: '4s' })),
  ),
  derive(({ rule: kind, event }) => ({
    sensor: event.events.last?.sensor,
    kind,
    since: event.start,
  })),
  partitionBy((e) => e.sensor),
  eventTime((e) => e.at, { lateness: '500ms', idle: '2s' }),
)
