/** Phase 5: each day is summed up, and each month's days are judged. */
import type { Monoid } from 'fp-ts/lib/Monoid.js'
import type { OperatorFunction } from 'rxjs'
import {
  always,
  calendarWindow,
  deferred,
  derive,
  detect,
  type Match,
  partitionBy,
  select,
  sequence,
  sometimes,
  threshold,
  trend,
} from 'rxjs-cep'
import {
  type Assignment,
  type DriverDay,
  type Drop,
  type Finding,
  type FleetDay,
  type Gps,
  type Report,
  type Standing,
  type Verdict,
  ZONE,
} from './events.js'

const DAILY = { every: 'day', zone: ZONE } as const
const MONTHLY = { every: 'month', zone: ZONE } as const

/** The partition is inside the window, so a day knows only the drivers who were active on it. */
export const driverDays: OperatorFunction<Gps | Assignment, DriverDay> = detect(
  threshold({ of: 'assignment', atLeast: 0 }),
  deferred(),
  partitionBy((e) => e.driver),
  calendarWindow(DAILY),
  derive(({ key, time, value }) => ({
    type: 'driver day',
    at: time,
    driver: key,
    assignments: value,
  })),
)

type Moments = Pick<FleetDay, 'drivers' | 'sum' | 'squares'>

const moments: Monoid<Moments> = {
  empty: { drivers: 0, sum: 0, squares: 0 },
  concat: (a, b) => ({
    drivers: a.drivers + b.drivers,
    sum: a.sum + b.sum,
    squares: a.squares + b.squares,
  }),
}

/** The days' results come at midnight, and still count in the day that they sum up. */
export const fleetDays: OperatorFunction<DriverDay, FleetDay> = detect(
  threshold({
    aggregate: moments,
    value: ({ assignments }) => ({ drivers: 1, sum: assignments, squares: assignments ** 2 }),
    when: ({ drivers }) => drivers > 0,
  }),
  deferred(),
  calendarWindow(DAILY),
  derive(({ time, value }) => ({ type: 'fleet day', at: time, ...value })),
)

export const standings: OperatorFunction<DriverDay | FleetDay, Standing> = detect(
  sequence({ day: 'driver day', fleet: 'fleet day' }),
  select({ day: 'each' }),
  derive(({ events: { day, fleet } }) => ({
    ...day,
    type: 'standing',
    level: levelOf(day, fleet),
  })),
)

/** In whole numbers, since one outlier among five drivers is exactly two deviations out. */
function levelOf(
  { assignments }: DriverDay,
  { drivers, sum, squares }: FleetDay,
): Standing['level'] {
  const distance = drivers * assignments - sum
  if (distance === 0 || distance ** 2 < 4 * (drivers * squares - sum ** 2)) return 'usual'
  return distance < 0 ? 'weak' : 'strong'
}

export const drops: OperatorFunction<Standing, Drop> = detect(
  trend({ value: (day) => day.assignments, direction: 'falling', length: 2 }),
  partitionBy((e) => e.driver),
  calendarWindow(MONTHLY),
  derive(({ key, time }) => ({ type: 'drop', at: time, driver: key })),
)

type Judge<E = Standing> = OperatorFunction<E, Finding>

export const permanentlyWeak: Judge = judge(
  'permanently weak',
  always({ when: (day) => day.assignments < 5 }),
)
export const idle: Judge = judge('idle', sometimes({ when: (day) => day.assignments === 0 }))
export const consistentlyWeak: Judge = judge(
  'consistently weak',
  always({ when: (day) => day.level === 'weak' }),
)
export const consistentlyStrong: Judge = judge(
  'consistently strong',
  always({ when: (day) => day.level === 'strong' }),
)
export const improving: Judge<Standing | Drop> = judge(
  'improving',
  always({ when: (e) => e.type !== 'drop' }),
)

function judge<E extends Standing | Drop>(
  verdict: Verdict,
  pattern: OperatorFunction<E, Match>,
): Judge<E> {
  return detect(
    pattern,
    partitionBy((e) => e.driver),
    calendarWindow(MONTHLY),
    derive(({ key, time }) => ({ type: 'finding', at: time, driver: key, verdict })),
  )
}

const lists: Monoid<Finding[]> = { empty: [], concat: (a, b) => [...a, ...b] }

/** Every month has a report, even one that names nobody. */
export const reports: OperatorFunction<Finding, Report> = detect(
  threshold({ aggregate: lists, value: (finding) => [finding], when: () => true }),
  deferred(),
  calendarWindow(MONTHLY),
  derive(({ time, window, value: findings }) => {
    const named = (verdict: Verdict): string[] =>
      findings.flatMap((finding) => (finding.verdict === verdict ? [finding.driver] : [])).sort()
    const drivers = {
      'permanently weak': named('permanently weak'),
      idle: named('idle'),
      'consistently weak': named('consistently weak'),
      'consistently strong': named('consistently strong'),
      improving: named('improving'),
    }
    return { type: 'report', at: time, month: window.start, drivers }
  }),
)
