import * as t from 'io-ts'
import { detect, eventTime, partitionBy, sustained } from 'rxjs-cep'

export const Reading = t.type({ sensor: t.string, at: t.number, value: t.number })
export type Reading = t.TypeOf<typeof Reading>

export const rule = detect(
  sustained<Reading>({ when: (e) => e.value > 100, for: 30, emit: 'changes' }),
  partitionBy((e) => e.sensor),
  eventTime((e) => e.at, { lateness: 20 }),
)
