/** A seeded town of stores and drivers, who act on what the application tells them. */
import { type OperatorFunction, Subject } from 'rxjs'
import { MINUTE, type RawEvent, type Store } from './events.js'
import type { Notice } from './rules.js'

const HOUR = 60 * MINUTE
const DAY = 24 * HOUR
const OPENING = 9 * HOUR
const WORKING = 8 * HOUR
const GPS_EVERY = 10 * MINUTE
const REQUESTS_A_DAY = 150
const REGIONS = ['north', 'south']

export const START: number = Date.UTC(2025, 3, 1)
export const INITIAL_RANKING = 5

const STORES: readonly Store[] = [
  { name: 'Aster', region: 'north', minRanking: 0, assigns: 'automatically' },
  { name: 'Begonia', region: 'north', minRanking: 5, assigns: 'manually' },
  { name: 'Crocus', region: 'south', minRanking: 4, assigns: 'automatically' },
  { name: 'Dahlia', region: 'south', minRanking: 0, assigns: 'manually' },
]

/** The chances that a driver bids and is late, and the longest that a bid takes. */
interface Habits {
  readonly bids: number
  readonly late: number
  readonly thinks: number
}

const USUAL: Habits = { bids: 0.5, late: 0.04, thinks: 150_000 }
const UNUSUAL: Readonly<Record<string, Partial<Habits>>> = {
  'driver 01': { bids: 1, late: 0, thinks: 5000 },
  'driver 02': { bids: 0.05 },
  'driver 03': { bids: 0.8, late: 0.45 },
  'driver 04': { bids: 0 },
}
const DRIVERS = Array.from({ length: 16 }, (_, i) => `driver ${`${i + 1}`.padStart(2, '0')}`)

export interface Simulated {
  readonly events: RawEvent[]
  readonly notices: Notice[]
}

export function simulate(
  application: OperatorFunction<RawEvent, Notice>,
  { seed, days }: { readonly seed: number; readonly days: number },
): Simulated {
  const random = seeded(seed)
  const upTo = (limit: number): number => Math.floor(random() * limit)
  const simulated: Simulated = { events: [], notices: [] }
  /** What is yet to happen, latest first. */
  let agenda: RawEvent[] = []
  /** A driver whose ranking has fallen finishes every job at once, and is never late again. */
  const warned = new Set<string>()
  let now = START

  /** Nobody can act on a notice before hearing of it. */
  function plan(event: RawEvent): void {
    const at = Math.max(event.at, now)
    agenda.splice(agenda.findLastIndex((other) => other.at > at) + 1, 0, { ...event, at })
  }

  function planDay(day: number): void {
    const opening = START + day * DAY + OPENING
    for (const driver of DRIVERS.filter(() => random() < 0.9)) {
      let region = upTo(REGIONS.length)
      for (let time = upTo(GPS_EVERY) - GPS_EVERY; time < WORKING + HOUR; time += GPS_EVERY) {
        if (random() < 0.1) region = upTo(REGIONS.length)
        plan({ type: 'gps', at: opening + time, driver, region: REGIONS[region]! })
      }
      plan({ type: 'gps', at: opening + WORKING + HOUR, driver, region: 'home' })
    }
    for (let i = 0; i < REQUESTS_A_DAY; i++) {
      const at = opening + upTo(WORKING)
      const store = STORES[upTo(STORES.length)]!
      plan({ type: 'request', at, order: day * REQUESTS_A_DAY + i, store, deliverBy: at + HOUR })
    }
  }

  function react(notice: Notice): void {
    simulated.notices.push(notice)
    if (notice.type === 'invitation') {
      const { order, driver } = notice
      const { bids, thinks } = habitsOf(driver)
      const at = notice.at + upTo(thinks)
      if (random() < bids) plan({ type: 'bid', at, order, driver, pickupBy: at + 15 * MINUTE })
    } else if (notice.type === 'shortlist') {
      const { order, driver } = notice.bids[random() < 0.6 ? 0 : upTo(notice.bids.length)]!
      plan({ type: 'choice', at: notice.at + upTo(65_000), order, driver })
    } else if (notice.type === 'assignment') {
      const { order, driver, pickupBy, deliverBy } = notice
      const isLate = !warned.has(driver) && random() < habitsOf(driver).late
      const delay = isLate ? 4 * MINUTE + upTo(25 * MINUTE) : -upTo(10 * MINUTE)
      plan({ type: 'pickup', at: pickupBy + delay, order, driver })
      plan({ type: 'delivery', at: deliverBy + delay, order, driver })
    } else if (notice.type === 'review' && notice.change < 0) warn(notice.driver)
  }

  function warn(driver: string): void {
    warned.add(driver)
    const isOwn = (e: RawEvent): boolean =>
      (e.type === 'pickup' || e.type === 'delivery') && e.driver === driver
    const unfinished = agenda.filter(isOwn).reverse()
    agenda = agenda.filter((event) => !isOwn(event))
    for (const event of unfinished) plan({ ...event, at: now })
  }

  const source = new Subject<RawEvent>()
  let failure: { readonly error: unknown } | undefined
  source.pipe(application).subscribe({ next: react, error: (error) => (failure = { error }) })
  for (let day = 0; day < days; day++) {
    planDay(day)
    for (let event; (event = agenda.pop());) {
      now = event.at
      simulated.events.push(event)
      source.next(event)
    }
  }
  source.complete()
  if (failure) throw failure.error
  return simulated
}

function habitsOf(driver: string): Habits {
  return { ...USUAL, ...UNUSUAL[driver] }
}

/** Numbers from 0 up to 1, by a linear congruential generator. */
function seeded(seed: number): () => number {
  let state = seed
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32
}
