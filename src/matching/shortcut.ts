/**
 * Most patterns are *plain*: single events, with no condition on one another, decided as the last
 * one comes. A shortcut handles their events without the general search. It works on the same
 * state, so either can take any event, and a checkpoint doesn't depend on which did.
 */
import { report, type Site } from '../engine/machine.js'
import type { CompiledPattern } from './plan.js'
import type { Slot } from './queue.js'
import type { State, Store } from './store.js'

export interface Shortcut {
  /** False, with nothing changed, leaves the event to the general search. */
  onEvent(state: State, event: unknown, time: number): boolean
  /** Drops what can no longer match, after an event has expired. */
  prune(state: State): void
}

export interface Workings {
  readonly site: Site
  readonly plan: CompiledPattern
  readonly store: Store
  /** To be told of each slot that is added. */
  readonly keep: (state: State, slot: Slot) => void
}

/** Given a plain pattern, makes its shortcut if its form and selectors allow one. */
export type ShortcutFor = (workings: Workings) => Shortcut | undefined

export function isPlain({ trace, startOf, settings }: Site, plan: CompiledPattern): boolean {
  const { elements, parts, guards, trailing, deferred, conditional, emit } = plan
  return (
    !(trace || startOf || trailing || deferred || conditional) &&
    emit === 'matches' &&
    !(settings.consume as { uses?: number } | undefined)?.uses &&
    parts.every(({ selector }) => typeof selector === 'string') &&
    guards.every(({ marks }) => marks) &&
    elements.every(({ min, within }) => min === 1 && within.ms === Infinity)
  )
}

/** Emits the match whose slots begin at `offset`, one for each part; `event` stands for a gap. */
export function reportSlots(
  { site, plan: { parts } }: Workings,
  state: State,
  slots: readonly (Slot | undefined)[],
  offset: number,
  event: unknown,
  time: number,
): void {
  const events: Record<string, unknown> = {}
  let start = time
  for (let index = 0; index < parts.length; index++) {
    const slot = slots[offset + index]
    events[parts[index]!.name] = slot ? slot.event : event
    if (slot && slot.time < start) start = slot.time
  }
  report(site, state, events, start, time)
}
