import type { Result } from './evaluate.js'
import { compare, deadline, isBefore, momentOf } from './moment.js'
import type { Event, Limit } from './rule.js'

export interface Absence {
  readonly after: (event: Event) => boolean
  readonly missing: (event: Event) => boolean
  readonly within: Limit | ((after: Event) => Limit)
  readonly where?: (missing: Event, earlier: { after: Event }) => boolean
  readonly keyed: boolean
}

/** The triggers that no later event answered in time, in the order of their deadlines. */
export function unanswered(rule: Absence, events: Event[], completion: number): Result[] {
  const { missing, within, where, keyed } = rule
  const due = (after: Event) =>
    deadline(after, typeof within === 'function' ? within(after) : within)
  const answers = (e: Event, after: Event) =>
    e.id > after.id &&
    (!keyed || e.key === after.key) &&
    missing(e) &&
    (where?.(e, { after }) ?? true) &&
    isBefore(momentOf(e), due(after))
  return events
    .filter((e) => rule.after(e) && due(e)[0] <= completion)
    .filter((after) => !events.some((e) => answers(e, after)))
    .sort((a, b) => compare(due(a), due(b)))
    .map((after) => ({
      events: { after },
      start: after.at,
      end: due(after)[0],
      ...(keyed && { key: after.key }),
    }))
}
