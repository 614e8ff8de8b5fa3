/** Takes events into an instance's queues and out of them, keeping its budget and timers right. */
import type { Deadlines } from '../engine/deadlines.js'
import { fits } from '../engine/operand.js'
import type { Port } from '../engine/port.js'
import type { Scope } from '../engine/scope.js'
import type { PatternSettings } from '../engine/settings.js'
import type { Guard, Part, CompiledPattern, Stage } from './plan.js'
import { append, createQueue, limitOf, mark, type Queue, remove, type Slot } from './queue.js'

export interface State extends Scope {
  /** The `seq` of the latest event. */
  seq: number
  /** How many slots its parts hold. */
  size: number
  /** One for each part, then one for each guard; made when first needed. */
  readonly queues: (Queue | undefined)[]
  /** The `seq` from which to look again for events that can no longer match. */
  nextProbeSeq: number
  /** Whether limits have run out at this instant whose timeouts are yet to be reported. */
  hasExpiries: boolean
}

/** Why a slot goes. A number is the time at which it expired. */
export type Fate = 'consumed' | 'released' | number | undefined

export class Store {
  /** A slot of the latest event, if it is held. */
  held: Slot | undefined
  /** Whether the latest event was taken by the last stage. */
  completes = false
  /** Whether it ended a gap, and so may have ended a candidate. */
  guarded = false
  /** Whether it did so for a `not`. */
  negates = false
  #event: unknown
  #time = 0
  #refused = false
  readonly #port: Port
  readonly #startOf: PatternSettings['startOf']
  readonly #compiled: CompiledPattern
  readonly #timers: Deadlines<State, Slot>

  constructor(
    port: Port,
    { startOf }: PatternSettings,
    compiled: CompiledPattern,
    timers: Deadlines<State, Slot>,
  ) {
    this.#port = port
    this.#startOf = startOf
    this.#compiled = compiled
    this.#timers = timers
  }

  admit(state: State, event: unknown, time: number): void {
    const { parts, negations } = this.#compiled
    const { trace } = this.#port
    state.seq++
    this.#event = event
    this.#time = time
    this.held = undefined
    this.completes = this.guarded = this.#refused = false
    if (state.size > 0) {
      for (const guard of negations) if (fits(guard.test, event)) this.#feed(state, guard)
    } else state.nextProbeSeq = 0 // An empty state may be freed, so it must behave like a new one.
    let fitted = (this.negates = this.guarded)
    // Last part first, so that an event is never taken for its own predecessor.
    for (let index = parts.length; index-- > 0;) {
      const part = parts[index]!
      if (!fits(part.test, event)) continue
      fitted = true
      trace?.(state, { kind: 'fitted', event, operand: part.name })
      if (state.size > 0) for (const guard of part.feeds) this.#feed(state, guard)
      if (part.stage.leading || this.#isAwaited(state, part.stage)) this.#take(state, part)
      else trace?.(state, { kind: 'unused', event, operand: part.name, reason: 'unawaited' })
    }
    if (!fitted) trace?.(state, { kind: 'unfitted', event })
  }

  /** Queues the latest event, which the budget has counted. `copy` is its slot in another queue. */
  add(state: State, index: number, event: unknown, time: number, copy: Slot | undefined): Slot {
    const slot = this.#slot(state, index, event, time)
    if (copy) (slot.copies = copy.copies ??= [copy]).push(slot)
    append((state.queues[index] ??= createQueue()), slot)
    if (index < this.#compiled.parts.length) state.size++
    return slot
  }

  /** Sets the timer for the slot's next time limit, if it has one. */
  arm(state: State, slot: Slot, order?: number): void {
    const timeLimits = this.#compiled.parts[slot.queue]?.stage.timeLimits
    if (slot.removed || !timeLimits || slot.expiredLimits >= timeLimits.length) return
    const { ms, inclusive } = timeLimits[slot.expiredLimits]!
    slot.timer = this.#timers.set(state, slot.time + ms, inclusive, slot, order)
  }

  /** The earliest event that any part holds. */
  oldest(state: State): Slot | undefined {
    let oldest: Slot | undefined
    for (let index = 0; state.size > 0 && index < this.#compiled.parts.length; index++) {
      const slot = state.queues[index]?.first
      if (slot && (!oldest || slot.seq < oldest.seq)) oldest = slot
    }
    return oldest
  }

  /** Takes an event from every part. Guards keep it, since it still lies in their gaps. */
  dropEvent(state: State, slot: Slot, fate: Fate): void {
    if (!slot.copies) return this.drop(state, slot, fate)
    for (const copy of slot.copies) {
      if (copy.queue < this.#compiled.parts.length) this.drop(state, copy, fate)
    }
  }

  drop(state: State, slot: Slot, fate: Fate): void {
    if (slot.removed) return
    const part = this.#compiled.parts[slot.queue]
    remove(state.queues[slot.queue]!, slot)
    if (!slot.copies?.some((copy) => !copy.removed)) this.#port.budget.release(state.unit)
    if (!part) return
    state.size--
    if (fate !== undefined) this.note(state, slot, fate)
    this.#timers.cancel(slot.timer)
  }

  /** Drops the guards' events up to `seq`. */
  dropGuards(state: State, seq: number): void {
    for (let index = this.#compiled.parts.length; index < state.queues.length; index++) {
      for (let slot; (slot = state.queues[index]?.first) && slot.seq <= seq;) {
        this.drop(state, slot, undefined)
      }
    }
  }

  clear(state: State, fate: Fate): void {
    for (const queue of state.queues) {
      for (let slot; (slot = queue?.last);) this.drop(state, slot, fate)
    }
  }

  note(state: State, { event, queue }: Slot, fate: Exclude<Fate, undefined> | 'passed-over'): void {
    const { trace } = this.#port
    if (!trace) return
    const about = { event, operand: this.#compiled.parts[queue]!.name }
    if (typeof fate === 'number') trace(state, { kind: 'expired', ...about, at: fate })
    else if (fate !== 'released' || !this.negates) trace(state, { kind: fate, ...about })
    else trace(state, { kind: 'negated', ...about, by: this.#event })
  }

  #isAwaited(state: State, { sources, entry, parts, element }: Stage): boolean {
    for (const source of sources) {
      const slot = state.queues[source]?.last
      if (slot && limitOf(slot) >= state.seq && (!entry.strict || slot.seq === state.seq - 1)) {
        return true
      }
    }
    const isPlural = element.kind === 'many' || element.kind === 'all'
    return isPlural && parts.some((part) => state.queues[part.index]?.last)
  }

  #take(state: State, { index, transient, stage }: Part): void {
    // A last step's event is not counted, so a rule at its limit can still match and free events.
    if (transient) append(transient, this.#slot(state, index, this.#event, this.#time))
    else if (!this.#hold(state, index)) return
    if (!stage.next) this.completes = true
  }

  #feed(state: State, guard: Guard): void {
    let newest = 0
    for (const source of guard.sources) {
      const queue = state.queues[source]
      newest = Math.max(newest, queue?.last?.seq ?? 0)
      if (guard.marks) mark(queue, state.seq)
    }
    if (newest === 0 || (guard.adjacent && newest < state.seq - 1)) return
    this.guarded = true
    // Without a `where`, only the first such event after a slot can matter.
    const isNews = guard.where || (state.queues[guard.queue]?.last?.seq ?? 0) <= newest
    if (!guard.marks && isNews) this.#hold(state, guard.queue)
  }

  #hold(state: State, index: number): boolean {
    const { held } = this
    if (!held && (this.#refused ||= !this.#port.budget.hold(state.unit, this.#event))) return false
    this.held = this.add(state, index, this.#event, this.#time, held)
    return true
  }

  #slot(state: State, queue: number, event: unknown, time: number): Slot {
    const startOf = this.#startOf
    return {
      event,
      seq: state.seq,
      start: startOf ? startOf(event) : time,
      time,
      queue,
      nextBy: 0,
      uses: 0,
      reported: false,
      copies: undefined,
      timer: undefined,
      expiredLimits: 0,
      removed: false,
      removedRange: undefined,
    }
  }
}
