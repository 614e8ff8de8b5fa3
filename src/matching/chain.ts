/** The shortcut of a plain `sequence`. */
import { isOver } from '../engine/duration.js'
import { fits } from '../engine/operand.js'
import { after, before, mark, type Slot } from './queue.js'
import { reportSlots, type Shortcut, type Workings } from './shortcut.js'
import type { State } from './store.js'

// What a beginning leads to: nothing ever, nothing yet, or a match.
const DEAD = 0
const WAITING = 1
const MATCHED = 2

export function chain(workings: Workings): Shortcut | undefined {
  const { site, plan, store, keep } = workings
  const { parts, negations, within, canEndEarly } = plan
  const final = parts.length - 1
  const takesLast = parts.some(({ selector }, index) => selector === 'last' && index < final - 1)
  if (final === 0 || takesLast || parts.some(({ stage }) => stage.element.kind !== 'step')) return
  const { budget, settings } = site
  const strictAfter = parts.map(({ stage }) => stage.next?.entry.strict === true)
  const isStrict = strictAfter.includes(true)
  /** The candidate being built and, before it, those found: `parts.length` places for each. */
  const slots: (Slot | undefined)[] = []
  let filled = 0
  let steps = 0

  /** The latest `seq` at which the next step can come; with no limit, one that is still to come. */
  function reachOf(state: State, slot: Slot): number {
    return strictAfter[slot.queue] ? slot.seq + 1 : slot.limit || state.seq + 1
  }

  /** Binds step `index` to events after `since` and up to `reach`, and then the steps after it. */
  function choose(state: State, index: number, since: number, reach: number, time: number): number {
    let outcome = reach >= state.seq ? WAITING : DEAD
    if (index === final) return outcome && accept()
    const queue = state.queues[index]
    const { selector } = parts[index]!
    const backward = selector === 'last'
    for (
      let slot = backward ? before(queue, reach + 1) : after(queue, since);
      slot && slot.seq > since && slot.seq <= reach && ++steps <= budget.max.steps;
      slot = backward ? before(queue, slot.seq) : after(queue, slot.seq)
    ) {
      if (index === 0 && isOver(within, slot.time, time)) continue
      slots[filled + index] = slot
      const result = choose(state, index + 1, slot.seq, reachOf(state, slot), time)
      if (result === DEAD) store.drop(state, slot, 'released')
      else {
        if (result > outcome) outcome = result
        // A later event reaches at least as far, so if this one must wait, all later ones must.
        if (result === WAITING || selector !== 'each') break
      }
    }
    return outcome
  }

  function accept(): number {
    // The next candidate begins as a copy of this one.
    slots[filled + final] = undefined
    for (let index = 0; index < final; index++) {
      slots[filled + final + 1 + index] = slots[filled + index]
    }
    filled += final + 1
    steps += 5
    return MATCHED
  }

  /** Runs the round that `event` starts. True if it found anything. */
  function round(state: State, event: unknown, time: number): boolean {
    filled = steps = 0
    choose(state, 0, 0, state.seq, time)
    const found = (steps <= budget.max.steps || budget.overflow('steps', event)) && filled > 0
    for (let offset = 0; found && offset < filled; offset += final + 1) {
      reportSlots(workings, state, slots, offset, event, time)
      for (let index = 0; index < final; index++) {
        if (parts[index]!.consumed) store.dropEvent(state, slots[offset + index]!, 'consumed')
      }
    }
    // Emptied place by place, so that it holds no event and keeps its room.
    for (let index = Math.min(filled + final, slots.length); index-- > 0;) slots[index] = undefined
    if (found && settings.consume === 'everything') store.clear(state, 'consumed')
    return found
  }

  function isAwaited(state: State, index: number): boolean {
    const slot = state.queues[index - 1]?.last
    return slot !== undefined && reachOf(state, slot) >= state.seq
  }

  function isDeadEnd(state: State, slot: Slot): boolean {
    const reach = reachOf(state, slot)
    if (reach > state.seq) return false
    const next = after(state.queues[slot.queue + 1], slot.seq)
    return !next || next.seq > reach
  }

  function prune(state: State): void {
    const { queues } = state
    for (let again = true; again && state.size > 0;) {
      again = false
      for (let index = final; canEndEarly && index-- > 0;) {
        for (let slot; (slot = queues[index]?.first) && isDeadEnd(state, slot);) {
          store.drop(state, slot, 'released')
        }
      }
      for (let index = 1; index < final; index++) {
        const since = queues[index - 1]?.first?.seq ?? state.seq
        for (let slot; (slot = queues[index]?.first) && slot.seq <= since; again = canEndEarly) {
          store.drop(state, slot, 'released')
        }
      }
    }
  }

  function onEvent(state: State, event: unknown, time: number): boolean {
    const seq = ++state.seq
    const isEmpty = state.size === 0
    let mayEnd = isStrict
    let isFree = true
    let held: Slot | undefined
    for (let index = isEmpty ? 0 : negations.length; index-- > 0;) {
      const { test, sources } = negations[index]!
      if (fits(test, event) && mark(state.queues[sources[0]!], seq)) mayEnd = true
    }
    // Last step first, so that an event is never taken for its own predecessor.
    for (let index = isEmpty ? 0 : final; index >= 0; index--) {
      const { test, feeds, consumed } = parts[index]!
      if (!fits(test, event) || (index > 0 && !isAwaited(state, index))) continue
      if (feeds.length > 0) mark(state.queues[index - 1], seq)
      if (index === final) {
        isFree = !(round(state, event, time) && consumed)
        mayEnd = true
      } else if ((isFree &&= held !== undefined || budget.hold(event))) {
        keep(state, (held = store.add(state, index, event, time, held)))
      } else mayEnd = true
    }
    if (mayEnd) prune(state)
    return true
  }

  return { onEvent, prune }
}
