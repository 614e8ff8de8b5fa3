/**
 * The machine of a plain `sequence` of different event types with `gap: 'nearest'` throughout.
 * There is nothing to choose in it: each first event has one way to go on. So a list holds partial
 * matches, by how many steps they have bound, and an event moves a whole list on.
 */
import { isOver } from '../../engine/duration.js'
import { indexOfType } from '../../engine/operand.js'
import type { Writer } from '../../engine/saving.js'
import { type MatcherForm, type SlotForm, toForm } from '../saved-form.js'
import { all, type Held, Lists, type PlainMachine, setEvent, type State } from './lists.js'

/** An event of a later step. Partial matches that reach it share the rest of their way. */
interface Link {
  readonly data: unknown
  readonly seq: number
  readonly time: number
  successor: Link | undefined
  /** How many partial matches have it. */
  users: number
}

/** A partial match: a first event, which leads to those bound after it. */
type Attempt = Held<Link>

export const nearest: PlainMachine = (port, { consume }, pattern) => {
  const { parts, negations, within } = pattern
  const types = parts.map(({ test }) => test)
  const final = parts.length - 1
  const isSuited = parts.every(
    ({ test, stage: { element }, index }) =>
      element.kind === 'step' &&
      (index === 0 || element.gap === 'nearest') &&
      typeof test === 'string' &&
      types.indexOf(test) === index,
  )
  if (!isSuited || final === 0 || negations.length > 0 || parts[0]!.selector === 'last') return

  const { budget } = port
  const names = parts.map(({ name }) => name)
  const selectsEach = parts[0]!.selector === 'each'
  /** A round may list this many matches. */
  const mostMatches = selectsEach ? budget.max.steps / (final + 5) : Infinity
  const lists = new Lists<Attempt>(port, pattern, drop)
  const { expiries } = lists

  function drop(state: State<Attempt>, attempt: Attempt): void {
    for (let link = attempt.successor; link !== undefined; link = link.successor) {
      if (--link.users === 0) budget.release(state.unit, 1)
    }
    lists.remove(state, attempt)
  }

  function dropList(state: State<Attempt>, list: number): void {
    for (let attempt; (attempt = state.oldest[list]) !== undefined;) drop(state, attempt)
  }

  function close(state: State<Attempt>): void {
    for (let list = 0; list < final; list++) dropList(state, list)
  }

  /** Binds an event to `step` for the partial matches that wait for it, of which `first` is the oldest. */
  function advance(state: State<Attempt>, first: Attempt, step: number, link: Link): void {
    for (let attempt: Attempt | undefined = first; attempt !== undefined; attempt = attempt.next) {
      if (step === 1) attempt.successor = link
      else lastLinkOf(attempt, step - 1).successor = link
      attempt.list = step
      link.users++
    }
    const earlier = state.oldest[step]
    state.oldest[step - 1] = undefined
    if (earlier === undefined) state.oldest[step] = first
    else {
      const newest = first.previous
      ;(first.previous = earlier.previous!).next = first
      earlier.previous = newest
    }
  }

  /** Emits the partial matches that `event` completes. No later event can complete them, so all of them go. */
  function complete(state: State<Attempt>, first: Attempt, event: unknown, time: number): void {
    let attempt: Attempt | undefined = first
    let hasMatched = false
    if (
      state.size > mostMatches &&
      all(state).filter(({ list }) => list === final - 1).length > mostMatches
    ) {
      budget.overflow('steps', event)
      attempt = undefined
    }
    for (; attempt !== undefined; attempt = attempt.next) {
      if (isOver(within, attempt.time, time)) continue
      const events = {}
      setEvent(events, 0, names[0]!, attempt.data)
      for (let step = 1, link = attempt.successor; step < final; step++, link = link!.successor) {
        setEvent(events, step, names[step]!, link!.data)
      }
      setEvent(events, final, names[final]!, event)
      lists.report(state, events, attempt.time, time)
      hasMatched = true
      if (selectsEach === false) break
    }
    if (hasMatched && consume === 'everything') close(state)
    else dropList(state, final - 1)
  }

  function save(state: State<Attempt>, writer: Writer): MatcherForm {
    const slots = new Map<Link | Attempt, SlotForm>()
    for (const attempt of all(state)) {
      let bound: Link | Attempt | undefined = attempt
      for (let step = 0; bound && !slots.has(bound); step++, bound = bound.successor) {
        const { data, seq, time, successor } = bound
        slots.set(bound, [writer.keep(data), seq, time, step, successor?.seq ?? 0, attempt.order])
      }
    }
    return toForm(state.seq, [...slots.values()])
  }

  return lists.machine({
    onEvent(state, event, time): void {
      const seq = ++state.seq
      const step = indexOfType(types, event)
      if (step === 0) {
        if (budget.hold(state.unit, event))
          lists.add(state, 0, event, seq, time, undefined, expiries.nextOrder())
        return
      }
      const first = step > 0 ? state.oldest[step - 1] : undefined
      if (first === undefined) return
      if (step === final) complete(state, first, event, time)
      else if (!budget.hold(state.unit, event)) dropList(state, step - 1)
      else advance(state, first, step, { data: event, seq, time, successor: undefined, users: 0 })
    },
    close,
    save,
    load(parent, [latest, ...slots], reader): State<Attempt> {
      const state = lists.create(parent, latest)
      // The general search may not yet have dropped events whose way on has ended, so those are left out.
      const alive = new Set([0])
      for (const [, seq, , , nextBy] of slots.toReversed()) if (alive.has(nextBy)) alive.add(seq)
      for (const [kept, seq, time, step, , order] of slots) {
        const first = state.oldest[step - 1]
        if (!alive.has(seq) || (step > 0 && !first)) continue
        const data = reader.take(kept)
        budget.restore(state.unit)
        if (step === 0) lists.add(state, 0, data, seq, time, undefined, order)
        else advance(state, first!, step, { data, seq, time, successor: undefined, users: 0 })
      }
      return state
    },
  })
}

function lastLinkOf(attempt: Attempt, count: number): Link {
  let link = attempt.successor!
  while (--count > 0) link = link.successor!
  return link
}
