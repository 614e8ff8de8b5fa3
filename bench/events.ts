export interface Event {
  readonly type: 'A' | 'B' | 'C' | 'D' | 'E'
  readonly key: number
  readonly value: number
  readonly time: number
}

const TYPES = ['A', 'B', 'C', 'D'] as const

/** Xorshift32 with a fixed seed, so that every engine gets the same events. */
function random(): () => number {
  let state = 2463534242 | 0
  return () => {
    state ^= state << 13
    state ^= state >>> 17
    return (state ^= state << 5)
  }
}

/** Makes the event of each millisecond in turn. Type E never comes. */
export function eventMaker(keys: number): (time: number) => Event {
  const next = random()
  return (time) => ({
    type: TYPES[next() >>> 30]!,
    key: (next() >>> 1) % keys,
    value: (next() >>> 1) % 1000,
    time,
  })
}

export function generate(count: number, keys: number): Event[] {
  const make = eventMaker(keys)
  return Array.from({ length: count }, (_, time) => make(time))
}

/** The same events, with one in a hundred arriving up to 999 ms late. */
export function disorder(events: readonly Event[]): Event[] {
  const next = random()
  const delay = (): number => ((next() >>> 1) % 100 === 0 ? 1 + ((next() >>> 1) % 999) : 0)
  return events
    .map((event) => ({ event, arrival: event.time + delay() }))
    .sort((a, b) => a.arrival - b.arrival)
    .map(({ event }) => event)
}
