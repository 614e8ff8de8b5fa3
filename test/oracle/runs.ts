/** The runs of the rules that are a pattern's operands, and their matches as events. */
import { isBefore, type Moment, momentOf, afterDeadlines } from './moment.js'
import type { Found } from './rounds.js'
import { type Bound, coveredBy, type Event, eventsOf, isRule, type Rule } from './rule.js'

/** Names a match by its events, in the same way for the engine's matches and the oracle's. */
export function labelOf(events: object): string {
  const name = (one: Event & { events?: object }) =>
    one.events ? labelOf(one.events) : (one.label ?? one.id)
  const named = Object.entries(events as Bound).flatMap(([as, one]) =>
    [one ?? []].flat().map((e) => `${as}:${name(e)}`),
  )
  return `(${named.sort().join(' ')})`
}

function toEvent({ bound, moment }: Found, turn: number, events: Event[]): Event {
  const covers = eventsOf(bound).flatMap(coveredBy)
  const latest = events.findLast((e) => !isBefore(moment, momentOf(e)))!
  const isAtDeadline = isBefore(momentOf(latest), moment)
  return {
    type: '',
    key: latest.key,
    at: moment[0],
    began: Math.min(...covers.map((e) => e.at)),
    v: covers.reduce((sum, e) => sum + e.v, 0) % 4,
    // Between the events on either side, and later for a later time.
    id: latest.id + (isAtDeadline ? 1 - 1 / (moment[0] + 2) : 0),
    moment: isAtDeadline ? afterDeadlines(moment[0]) : moment,
    label: labelOf(bound),
    covers,
    turn,
  }
}

/** `find` gives all matches of a rule on some events, in the light of what is consumed by now. */
export function runsOf(
  rule: Rule,
  events: Event[],
  find: (inner: Rule, events: Event[]) => Found[],
) {
  const operands = rule.elements.flatMap((element) => Object.entries(element.operands))
  const rules = new Map(operands.filter((entry): entry is [string, Rule] => isRule(entry[1])))
  const known = new Map<string, Event[]>()

  /** The matches of the run that begins after the place `id`, those yet to come included. */
  function after(name: string, id: number): Event[] {
    const later = events.filter((e) => e.id > id)
    const key = `${name} ${later.length}`
    // Of two operands' matches that end together, the one declared first comes first.
    const offset = 1000 * [...rules.keys()].indexOf(name)
    if (!known.has(key)) {
      known.set(
        key,
        find(rules.get(name)!, later).map((one, turn) => toEvent(one, offset + turn, later)),
      )
    }
    return known.get(key)!
  }

  return {
    names: [...rules.keys()],
    after,
    forget: () => known.clear(),
    /** Every moment at which a run that could have begun has a match. */
    moments: (): Moment[] =>
      [...rules.keys()].flatMap((name) =>
        events.flatMap(({ id }) => after(name, id - 1).map(momentOf)),
      ),
  }
}
