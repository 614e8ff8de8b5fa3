/** The shortcut of a plain `conjunction`, for as long as each event fits a single operand. */
import { isOver } from '../engine/duration.js'
import { fits } from '../engine/operand.js'
import type { Slot } from './queue.js'
import { reportSlots, type Shortcut, type Workings } from './shortcut.js'
import type { State } from './store.js'

export function group(workings: Workings): Shortcut | undefined {
  const { site, plan, store, keep } = workings
  const { parts, within } = plan
  if (parts.some(({ selector }) => selector === 'each')) return
  const { budget, settings } = site
  const slots: (Slot | undefined)[] = parts.map(() => undefined)

  function selected(state: State, index: number): Slot | undefined {
    const queue = state.queues[index]
    return parts[index]!.selector === 'last' ? queue?.last : queue?.first
  }

  function emit(state: State, own: number, event: unknown, time: number): void {
    for (let index = 0; index < parts.length; index++) {
      if (index !== own) slots[index] = selected(state, index)
    }
    reportSlots(workings, state, slots, 0, event, time)
    for (let index = 0; index < parts.length; index++) {
      if (index !== own && parts[index]!.consumed) store.drop(state, slots[index]!, 'consumed')
      slots[index] = undefined
    }
    if (settings.consume === 'everything') store.clear(state, 'consumed')
  }

  function onEvent(state: State, event: unknown, time: number): boolean {
    let own = -1
    let isComplete = true
    for (let index = 0; index < parts.length; index++) {
      if (fits(parts[index]!.test, event)) {
        if (own >= 0) return false
        own = index
      } else {
        const slot = selected(state, index)
        if (!slot) isComplete = false
        else if (slot.twins || isOver(within, slot.time, time)) return false
      }
    }
    state.seq++
    if (own < 0) return true
    if (isComplete) emit(state, own, event, time)
    if (!(isComplete && parts[own]!.consumed) && budget.hold(event)) {
      keep(state, store.add(state, own, event, time, undefined))
    }
    return true
  }

  // Any held event can begin a match, so none depends on another.
  return { onEvent, prune(): void {} }
}
