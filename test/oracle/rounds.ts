import { explore } from './candidates.js'
import { compare, deadline, isBefore, isWithin, type Moment, momentOf } from './moment.js'
import { type Bound, type Event, eventsOf, isNegation, type Rule, type Selector } from './rule.js'

export interface Found {
  readonly bound: Bound
  readonly moment: Moment
  readonly timedOut: boolean
}

/** Lower is better, and unbound is worst. */
function rank(choice: Bound[string], selector: Selector): number[] {
  const events = [choice ?? []].flat()
  const ids = events.map((e) => e.id)
  if (ids.length === 0) return [1]
  if (typeof selector === 'object') {
    return [0, selector.by === 'highest' ? -events[0]!.v : events[0]!.v, ...ids]
  }
  return [0, selector === 'last' ? -ids.at(-1)! : ids[0]!, -ids.length, ...ids]
}

function choose(candidates: Bound[], [name, ...rest]: string[], select: Rule['select']): Bound[] {
  if (name === undefined) return candidates.slice(0, 1)
  const selector = select?.[name] ?? 'first'
  const groups = new Map<string, Bound[]>()
  for (const candidate of candidates) {
    const choice = rank(candidate[name], selector).join()
    if (!groups.get(choice)?.push(candidate)) groups.set(choice, [candidate])
  }
  return [...groups.values()]
    .sort((a, b) => compare(rank(a[0]![name], selector), rank(b[0]![name], selector)))
    .slice(0, selector === 'each' ? Infinity : typeof selector === 'object' ? selector.take : 1)
    .flatMap((group) => choose(group, rest, select))
}

/** Runs the pattern over the events of one key or window, which ends at `close`. */
export function rounds(rule: Rule, events: Event[], close: Moment, decides: boolean): Found[] {
  const { consume = 'matched', emit = 'matches' } = rule
  const names = rule.elements.flatMap((one) => (isNegation(one) ? [] : Object.keys(one.operands)))
  const waits = isNegation(rule.elements.at(-1)!)
  const seen: Event[] = []
  const used = new Set<Event>()
  const uses = new Map<Event, number>()
  const reported = new Set<Event>()
  const found: Found[] = []
  const from = (first: Event) => explore(rule, seen, used, first)
  const endOf = (first: Event) => deadline(first, rule.within)

  function round(candidates: Bound[], moment: Moment): void {
    for (const bound of choose(candidates, names, rule.select)) {
      if (emit !== 'timeouts') found.push({ bound, moment, timedOut: false })
      for (const e of eventsOf(bound)) uses.set(e, (uses.get(e) ?? 0) + 1)
      for (const e of spentBy(bound)) used.add(e)
    }
  }

  function spentBy(bound: Bound): Event[] {
    if (consume === 'none') return []
    if (consume === 'everything') return seen
    if (consume === 'matched') return eventsOf(bound)
    if (Array.isArray(consume)) return consume.flatMap((name) => bound[name] ?? [])
    return eventsOf(bound).filter((e) => uses.get(e)! >= consume.uses)
  }

  /** What is due for one first event after `now`: its timeout, or else the round of its deadline. */
  function dueFor(first: Event, now: Moment): { moment: Moment; run: () => void }[] {
    const moment = endOf(first)
    if (!isBefore(now, moment)) return []
    const due = waits ? [{ moment, run: () => round(from(first).candidates, moment) }] : []
    if (emit === 'matches' || uses.has(first) || reported.has(first)) return due
    const { chances } = from(first)
    const last = chances.map(({ inTurn }) => inTurn).sort((a, b) => compare(b, a))[0]
    if (!last || !isBefore(now, last)) return due
    const left = chances.filter(({ inTurn }) => !isBefore(inTurn, last))
    if (!left.every(({ until }) => isBefore(until, close))) return due
    const beginnings = left.map((chance) => chance.bound)
    const run = (): void => {
      if (uses.has(first)) return
      const bound = choose(beginnings, names, undefined)[0]!
      found.push({ bound, moment: last, timedOut: true })
      for (const e of eventsOf(bound)) reported.add(e)
    }
    const both = (): void => (due[0]!.run(), run())
    return [{ moment: last, run: waits && !isBefore(last, moment) ? both : run }]
  }

  function advance(now: Moment, to: Moment): void {
    for (;;) {
      const [due] = seen
        .flatMap((first) => dueFor(first, now))
        .sort((a, b) => compare(a.moment, b.moment))
      if (!due || due.moment[0] === Infinity || !isBefore(due.moment, to)) return
      due.run()
      now = due.moment
    }
  }

  if (rule.deferred) {
    seen.push(...events)
    const firsts = events.filter((first) => !waits || isBefore(endOf(first), close))
    const candidates = firsts.flatMap((first) => from(first).candidates)
    if (decides) round(candidates, close)
    return found
  }
  events.forEach((event, index) => {
    const now = momentOf(event)
    seen.push(event)
    if (!waits) {
      const firsts = seen.filter((first) => isWithin(event, first, rule.within))
      const candidates = firsts.flatMap((first) => from(first).candidates)
      const completed = candidates.filter((bound) => eventsOf(bound).includes(event))
      round(completed, now)
    }
    advance(now, index + 1 < events.length ? momentOf(events[index + 1]!) : close)
  })
  return found
}
