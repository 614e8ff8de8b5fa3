export interface Costs {
  readonly eventMicros: number
  readonly eventBytes: number
  readonly keyHeapBytes: number
  readonly keySavedBytes: number
  readonly keySaveMicros: number
}

const SENSORS = 10e6
const REPORT_SECONDS = 60
const SAVE_SECONDS = 60
const PARTITIONS = 512
/** The rest of each core is for catching up after a takeover. */
const LOAD = 0.5

/** What a large fleet would need if the measured costs held. None of it has been run. */
export function sizing(costs: Costs): string[][] {
  const rate = SENSORS / REPORT_SECONDS
  const eventCores = (rate * costs.eventMicros) / 1e6
  const saveCores = (SENSORS * costs.keySaveMicros) / 1e6 / SAVE_SECONDS
  const workers = Math.ceil((eventCores + saveCores) / LOAD)
  const keys = SENSORS / PARTITIONS
  const mega = (amount: number): string => (amount / 1e6).toFixed(amount < 1e7 ? 1 : 0)
  return [
    ['Events a second', `10M / ${REPORT_SECONDS} s`, Math.round(rate).toLocaleString('en')],
    ['Cores for events', 'events a second × CPU per event', eventCores.toFixed(1)],
    ['Cores for checkpoints', `10M × CPU per key / ${SAVE_SECONDS} s`, saveCores.toFixed(1)],
    ['Workers', `those cores at ${LOAD * 100}% load`, `${workers}`],
    [
      'Live heap per worker',
      '10M × heap per key / workers',
      `${mega((SENSORS * costs.keyHeapBytes) / workers)} MB`,
    ],
    [
      "One partition's checkpoint",
      `10M / ${PARTITIONS} × size per key`,
      `${mega(keys * costs.keySavedBytes)} MB`,
    ],
    [
      'Pause while it is saved',
      `10M / ${PARTITIONS} × CPU per key`,
      `${mega(keys * costs.keySaveMicros)} s`,
    ],
    [
      'Checkpoint traffic',
      `10M × size per key / ${SAVE_SECONDS} s`,
      `${mega((SENSORS * costs.keySavedBytes) / SAVE_SECONDS)} MB/s`,
    ],
    [
      'Storage per day and replica',
      'events a day × storage per event',
      `${((rate * 86_400 * costs.eventBytes) / 1e12).toFixed(1)} TB`,
    ],
  ]
}
