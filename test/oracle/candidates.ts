import { deadline, isBefore, isWithin, type Moment } from './moment.js'
import {
  type Bound,
  type Element,
  type Event,
  eventsOf,
  type Gap,
  isNegation,
  type Limit,
  passes,
  type Rule,
} from './rule.js'

/** A beginning that a future event could carry on, and the deadline for that. */
export interface Chance {
  readonly bound: Bound
  readonly until: Moment
  /** The same deadline as if the first event had set it, which is the order of timeouts. */
  readonly inTurn: Moment
}

type Ban = (event: Event, isNext: boolean) => boolean

const byGap =
  (gap: Gap, fits: (event: Event) => boolean): Ban =>
  (event) =>
    gap === 'strict' || (gap === 'nearest' && fits(event))

/** Tries every way to bind the events seen so far that begins with `first`. */
export function explore(rule: Rule, seen: Event[], used: Set<Event>, first: Event) {
  const inTime = seen.filter((e) => e.id >= first.id && isWithin(e, first, rule.within))
  const candidates: Bound[] = []
  const chances: Chance[] = []

  const isClear = (after: Event, before: number, bans: Ban[]) =>
    inTime
      .filter((e) => e.id > after.id && e.id < before)
      .every((e, index) => !bans.some((ban) => ban(e, index === 0)))

  const isFree = (event: Event, previous: Event | undefined, limit: Limit | undefined) =>
    !used.has(event) &&
    (!previous || (isWithin(event, previous, limit) && (event.began ?? event.at) >= previous.at))

  function noteChance(bound: Bound, previous: Event | undefined, limit: Limit | undefined) {
    const end = deadline(first, rule.within)
    const own = previous ? deadline(previous, limit) : end
    if (!isBefore(own, end)) chances.push({ bound, until: end, inTurn: end })
    else chances.push({ bound, until: own, inTurn: deadline(previous!, limit, { setBy: first }) })
  }

  /** The events that may be bound next. If one yet to come may be, that is a chance. */
  function next(bound: Bound, previous: Event | undefined, bans: Ban[], limit?: Limit): Event[] {
    if (!previous) return used.has(first) ? [] : [first]
    if (isClear(previous, Infinity, bans)) noteChance(bound, previous, limit)
    return inTime.filter(
      (e) => e.id > previous.id && isFree(e, previous, limit) && isClear(previous, e.id, bans),
    )
  }

  function bind(index: number, bound: Bound, previous: Event | undefined, bans: Ban[]): void {
    const element: Element | undefined = rule.elements[index]
    if (!element) {
      if (!inTime.includes(first) || !isClear(previous!, Infinity, bans)) return
      candidates.push(bound)
      if (bans.length > 0) noteChance(bound, undefined, undefined)
      return
    }
    const { kind, operands, within, min = 1, max = Infinity } = element
    const names = Object.keys(operands)
    const name = names[0]!
    const fitsAs = (as: string, e: Event) =>
      passes(operands[as], e) && !passes(element.until, e) && (element.where?.(e, bound) ?? true)
    const fits = (e: Event) => names.some((as) => fitsAs(as, e))

    if (isNegation(element)) {
      const ban: Ban = (e, isNext) => (kind === 'not' || isNext) && fits(e)
      return bind(index + 1, bound, previous, previous ? [...bans, ban] : [])
    }
    if (element.optional) bind(index + 1, bound, previous, bans)
    if (min === 0) bind(index + 1, { ...bound, [name]: [] }, previous, bans)

    function growList(members: Event[]): void {
      const withList = { ...bound, [name]: members }
      const last = members.at(-1)!
      if (members.length >= min) bind(index + 1, withList, last, [])
      if (members.length === max) return
      const follows = (e: Event) => fits(e) && (element!.follows?.(e, members) ?? true)
      const inner: Ban[] = [
        byGap(element!.inner ?? 'nearest', follows),
        (e) => passes(element!.until, e),
      ]
      for (const e of next(withList, last, inner, element!.innerWithin).filter(follows)) {
        growList([...members, e])
      }
    }

    function growGroup(group: Bound, last: Event): void {
      const withGroup = { ...bound, ...group }
      if (eventsOf(group).length === names.length) {
        if (element!.whole?.(withGroup) ?? true) bind(index + 1, withGroup, last, [])
        return
      }
      noteChance(withGroup, previous, within)
      for (const e of inTime.filter((e) => e.id > last.id && isFree(e, previous, within))) {
        for (const as of names) if (!group[as] && fitsAs(as, e)) growGroup({ ...group, [as]: e }, e)
      }
    }

    const gap = byGap(element.gap ?? rule.gap ?? 'any', fits)
    for (const e of next(bound, previous, [...bans, gap], within)) {
      for (const as of names.filter((one) => fitsAs(one, e))) {
        if (kind === 'many') growList([e])
        else if (kind === 'all') growGroup({ [as]: e }, e)
        else bind(index + 1, { ...bound, [as]: e }, e, [])
      }
    }
  }

  bind(0, {}, undefined, [])
  return { candidates, chances }
}
