/** Calendar windows, found by reading a zone's clocks every quarter of an hour. */
import type { Calendar } from './rule.js'

const [QUARTER, HOUR, DAY] = [900_000, 3_600_000, 86_400_000]
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat']
const GROUPS = { weekdays: DAYS.slice(1, 6), weekends: ['sat', 'sun'] }

const clocks = new Map<string, Intl.DateTimeFormat>()
const boundaries = new Map<string, number>()

/** What the zone's clocks show at an instant, as if that were a time in UTC. */
function reading(timeZone: string, instant: number): number {
  const style = { timeZone, dateStyle: 'short', timeStyle: 'medium' } as const
  if (!clocks.has(timeZone)) clocks.set(timeZone, new Intl.DateTimeFormat('sv-SE', style))
  return Date.parse(`${clocks.get(timeZone)!.format(instant).replace(' ', 'T')}Z`)
}

/** The first instant at which the zone's clocks have reached a local time. */
function reached(zone: string, local: number): number {
  const name = `${zone} ${local}`
  if (!boundaries.has(name)) {
    let instant = local - 15 * HOUR
    while (reading(zone, instant) < local) instant += QUARTER
    boundaries.set(name, instant)
  }
  return boundaries.get(name)!
}

const sinceMidnight = (time: string) => Date.parse(`1970-01-01T${time}Z`)

/** Every window that touches the time from `first` to `last`, and some that don't. */
export function calendarSpans(calendar: Calendar, first: number, last: number): [number, number][] {
  const { zone, every = 'day', days = DAYS, startsOn = 'mon' } = calendar
  const [from, to] = [
    sinceMidnight(calendar.from ?? '00:00'),
    sinceMidnight(calendar.to ?? '24:00'),
  ]
  const begins = (midnight: number) => {
    const date = new Date(midnight)
    const day = DAYS[date.getUTCDay()]!
    if (every === 'day') return (typeof days === 'string' ? GROUPS[days] : days).includes(day)
    if (every === 'week') return day === startsOn
    return date.getUTCDate() === 1 && (every === 'month' || date.getUTCMonth() === 0)
  }
  const spans: [number, number][] = []
  const reach = { day: 3, week: 9, month: 33, year: 368 }[every] * DAY
  for (let start = first - (first % DAY) - reach; start < last + 2 * DAY; start += DAY) {
    if (!begins(start)) continue
    let end = start + (every === 'day' && to > from ? 0 : DAY)
    while (every !== 'day' && !begins(end)) end += DAY
    spans.push([reached(zone, start + from), reached(zone, every === 'day' ? end + to : end)])
  }
  return spans
}
