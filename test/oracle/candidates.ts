import { compare, deadline, inTurn, isBefore, isWithin, type Moment, momentOf } from './moment.js'
import {
  type Bound,
  coveredBy,
  type Element,
  type Event,
  eventsOf,
  type Gap,
  isNegation,
  isRule,
  type Limit,
  passes,
  type Rule,
} from './rule.js'

/** A beginning that a future event could carry on, and the deadline for that. */
export interface Chance {
  /** Unset for a candidate that only waits out the limit of its trailing `not`. */
  readonly bound: Bound | undefined
  readonly until: Moment
  /** The same deadline as if the first event had set it, which is the order of timeouts. */
  readonly inTurn: Moment
}

/** All that has happened so far. */
export interface Past {
  readonly seen: Event[]
  readonly isUsed: (event: Event) => boolean
  /** The matches so far of the operand's run that began after `previous`. */
  readonly matchesOf: (name: string, previous: Event | undefined) => Event[]
}

/** Whether the gap from `previous` to the place `before` holds something that it may not. */
type Ban = (previous: Event, before: number) => boolean

const beginOf = (one: Event) => Math.min(one.id, ...coveredBy(one).map((e) => e.id))

/** A match, as the event that `within` counts from. */
export const openingOf = (first: Event): Event =>
  first.covers
    ? { ...first, at: first.began!, moment: inTurn(momentOf(first), first.turn!) }
    : first

const lengthOf = (limit: Limit) => (typeof limit === 'number' ? [limit, 0] : [limit.inclusive, 1])

/** The longest of the limits that trailing negations have of their own. */
export function ownWaitOf({ elements }: Rule): Limit | undefined {
  return elements
    .slice(elements.findLastIndex((element) => !isNegation(element)) + 1)
    .flatMap(({ within }) => within ?? [])
    .sort((a, b) => compare(lengthOf(b), lengthOf(a)))[0]
}

export const lastOf = (bound: Bound) => eventsOf(bound).reduce((a, b) => (b.id > a.id ? b : a))

/** Tries every way to bind what has been seen so far that begins with `first`. */
export function explore(rule: Rule, { seen, isUsed, matchesOf }: Past, first: Event) {
  const opening = openingOf(first)
  const wait = ownWaitOf(rule)
  const isInTime = (e: Event) => isWithin(e, opening, rule.within)
  const inTime = seen.filter((e) => e.id >= beginOf(first) && isInTime(e))
  const candidates: Bound[] = []
  const chances: Chance[] = []

  const banning =
    (forbids: (event: Event, index: number, previous: Event) => boolean, among = inTime): Ban =>
    (previous, before) =>
      among
        .filter((e) => e.id > previous.id && e.id < before)
        .some((e, index) => forbids(e, index, previous))

  const isClear = (previous: Event, before: number, bans: Ban[]) =>
    !bans.some((ban) => ban(previous, before))

  const isFree = (event: Event, previous: Event | undefined, limit: Limit | undefined) =>
    !coveredBy(event).some(isUsed) &&
    (!previous || (isWithin(event, previous, limit) && (event.began ?? event.at) >= previous.at))

  function noteChance(bound: Bound, previous: Event | undefined, limit: Limit | undefined) {
    const end = deadline(opening, rule.within)
    const own = previous ? deadline(previous, limit) : end
    if (!isBefore(own, end)) chances.push({ bound, until: end, inTurn: end })
    else chances.push({ bound, until: own, inTurn: deadline(previous!, limit, { setBy: opening }) })
  }

  function finish(bound: Bound, last: Event, bans: Ban[]): void {
    if (!isInTime(first) || !isClear(last, Infinity, bans)) return
    candidates.push(bound)
    const due = deadline(last, wait)
    if (wait !== undefined) chances.push({ bound: undefined, until: due, inTurn: due })
    else if (bans.length > 0) noteChance(bound, undefined, undefined)
  }

  function bind(index: number, bound: Bound, previous: Event | undefined, bans: Ban[]): void {
    const element: Element | undefined = rule.elements[index]
    if (!element) return finish(bound, previous!, bans)
    const { kind, operands, within, min = 1, max = Infinity } = element
    const names = Object.keys(operands)
    const name = names[0]!
    const meetsWhere = (e: Event) => element.where?.(e, bound) ?? true

    /** The events, or the matches of a rule, that fit an operand after `from`. */
    function fitting(as: string, from: Event | undefined): Event[] {
      const operand = operands[as]
      const all = isRule(operand)
        ? matchesOf(as, from).filter(isInTime)
        : inTime.filter(
            (e) => e.id > (from?.id ?? -1) && passes(operand, e) && !passes(element!.until, e),
          )
      return all.filter(meetsWhere)
    }

    const byGap = (gap: Gap, nearer: (from: Event) => Event[]): Ban =>
      gap === 'strict'
        ? banning(() => true)
        : (from, before) => gap === 'nearest' && nearer(from).some((e) => e.id < before)

    if (isNegation(element)) {
      const fits = (e: Event) => passes(operands[name], e) && meetsWhere(e)
      if (rule.elements.slice(0, index).every(isNegation)) {
        const isRecent = (e: Event) =>
          e.id < beginOf(first) && isWithin(opening, e, within ?? rule.within)
        if (seen.some((e) => fits(e) && isRecent(e))) return
      }
      const ban = banning(
        (e, place, from) => (kind === 'not' || place === 0) && isWithin(e, from, within) && fits(e),
        within === undefined ? inTime : seen,
      )
      return bind(index + 1, bound, previous, previous ? [...bans, ban] : [])
    }
    if (element.optional) bind(index + 1, bound, previous, bans)
    if (min === 0) bind(index + 1, { ...bound, [name]: [] }, previous, bans)

    function growList(members: Event[]): void {
      const withList = { ...bound, [name]: members }
      const last = members.at(-1)!
      if (members.length >= min) bind(index + 1, withList, last, [])
      if (members.length === max) return
      const { inner = 'nearest', innerWithin, follows, until } = element!
      const joining = fitting(name, last).filter((e) => follows?.(e, members) ?? true)
      const between = [byGap(inner, () => joining), banning((e) => passes(until, e))]
      if (isClear(last, Infinity, between)) noteChance(withList, last, innerWithin)
      for (const e of inner === 'any' ? joining : joining.slice(0, 1)) {
        if (isFree(e, last, innerWithin) && isClear(last, beginOf(e), between))
          growList([...members, e])
      }
    }

    /** Adds the members of a group in the order in which they start. */
    function growGroup(group: Bound, latest: Event): void {
      const withGroup = { ...bound, ...group }
      if (eventsOf(group).length === names.length) {
        if (element!.whole?.(withGroup) ?? true) bind(index + 1, withGroup, lastOf(group), [])
        return
      }
      noteChance(withGroup, previous, within)
      const taken = eventsOf(group).flatMap(coveredBy)
      const place = (e: Event) => (previous ? [beginOf(e)] : [openingOf(e).at, e.id, e.turn ?? -1])
      for (const as of names.filter((one) => !group[one])) {
        for (const e of fitting(as, previous)) {
          const isApart = !coveredBy(e).some((one) => taken.includes(one))
          if (isApart && compare(place(e), place(latest)) > 0 && isFree(e, previous, within)) {
            growGroup({ ...group, [as]: e }, e)
          }
        }
      }
    }

    const gap = element.gap ?? rule.gap ?? 'any'
    const before = [...bans, byGap(gap, (from) => names.flatMap((as) => fitting(as, from)))]
    if (previous && isClear(previous, Infinity, before)) noteChance(bound, previous, within)
    for (const as of names) {
      // An event is first even where its own limit of 0 is over, so that it can time out.
      const isFirst = isRule(operands[as])
        ? matchesOf(as, undefined).includes(first)
        : !first.covers && passes(operands[as], first) && !passes(element.until, first)
      const choices = previous ? fitting(as, previous) : isFirst ? [first].filter(meetsWhere) : []
      for (const e of choices) {
        if (!isFree(e, previous, within) || (previous && !isClear(previous, beginOf(e), before)))
          continue
        if (kind === 'many') growList([e])
        else if (kind === 'all') growGroup({ [as]: e }, e)
        else bind(index + 1, { ...bound, [as]: e }, e, [])
      }
    }
  }

  bind(0, {}, undefined, [])
  return { candidates, chances }
}
