/**
 * Finds candidates among the held events, depth first: part by part in declared order, each
 * trying its events as its selector prefers them. A *round* collects complete candidates. A *probe*
 * asks whether a beginning could still be completed by events yet to come; slots that fail one are
 * dropped, so that no later search visits them again.
 */
import { isOver } from '../engine/duration.js'
import { chooseList, type KnownRuns } from './lists.js'
import type { Part, CompiledPattern, Stage } from './plan.js'
import { after, at, before, limitOf, NEVER, type Queue, type Slot } from './queue.js'
import type { Store } from './store.js'
import { isInTime, PartialMatch } from './partial-match.js'

/**
 * `'round'` follows the selectors and `'every'` ignores them. Of the probes, `'alive'` takes the
 * quickest way to an answer, and `'furthest'` binds all it can.
 */
export type Mode = 'round' | 'every' | 'alive' | 'furthest'

export class Search extends PartialMatch {
  mode: Mode = 'round'
  /** The `seq` that a candidate must begin with, or 0. */
  begin = 0
  /** The `seq` that it must end with, or 0. */
  end = 0
  /** Set while timeouts are reported, which may still show events that can no longer match. */
  keepsDead = false
  #probing = false
  #first!: Slot
  /** In `isWanted`, the slot that is asked about. */
  #offered: Slot | undefined
  readonly #knownRuns: KnownRuns = new WeakMap()
  /** For each part, a `seq` that its events must precede to leave room for the later stages. */
  readonly #ceilings: number[] = []

  readonly #compiled: CompiledPattern
  readonly #store: Store
  readonly #accept: () => void

  /** `accept` is called while `bound` holds a candidate or, for `'furthest'`, the beginning of one. */
  constructor(compiled: CompiledPattern, store: Store, accept: () => void) {
    super()
    this.#compiled = compiled
    this.#store = store
    this.#accept = accept
  }

  run(mode: Mode, begin: number, end: number): boolean {
    this.mode = mode
    this.begin = begin
    this.end = end
    this.#probing = mode === 'alive' || mode === 'furthest'
    return (
      (this.#probing || this.#lowerCeilings()) && this.#enter(this.#compiled.stages[0], undefined)
    )
  }

  /** Whether anything can follow the slot of a single step that is first or `independent`. */
  isAlive(slot: Slot): boolean {
    const { mode, end } = this
    const probing = this.#probing
    const part = this.#compiled.parts[slot.queue]!
    if (this.#compiled.conditional) this.#show(part, slot)
    this.mode = 'alive'
    this.end = 0
    this.#probing = true
    const alive = this.#enter(part.stage.next, slot)
    this.mode = mode
    this.end = end
    this.#probing = probing
    return alive
  }

  /** Whether the `where` of the slot's step accepts it after some binding of the earlier steps. */
  isWanted(slot: Slot): boolean {
    this.#offered = slot
    try {
      return this.run('alive', 0, 0)
    } finally {
      this.#offered = undefined
    }
  }

  #queue(part: Part): Queue | undefined {
    return part.transient ?? this.state.queues[part.index]
  }

  /** False if some stage has no event early enough. */
  #lowerCeilings(): boolean {
    const { stages } = this.#compiled
    let ceiling = this.state.seq + 1
    for (let index = stages.length; index-- > 0;) {
      const { parts, element } = stages[index]!
      const isAny = element.kind === 'any'
      let latest = isAny ? 0 : ceiling
      for (const part of parts) {
        const queue = this.#queue(part)
        const seq = queue && queue.size >= element.min ? (before(queue, ceiling)?.seq ?? 0) : 0
        this.#ceilings[part.index] = ceiling
        if (isAny ? seq > latest : seq < latest) latest = seq
      }
      if (element.min > 0) ceiling = latest
    }
    return ceiling > 0
  }

  /** Binds `stage` and all after it. `prev` is the latest event bound so far. */
  #enter(stage: Stage | undefined, prev: Slot | undefined): boolean {
    const offered = this.#offered
    if (offered && stage === this.#compiled.parts[offered.queue]!.stage) {
      return prev?.seq !== offered.seq && stage.element.where!(offered.event, this)
    }
    return stage ? this.#choose(stage.parts[0]!, prev) : this.#finish(prev!)
  }

  #finish(prev: Slot): boolean {
    const { trailing, deferred } = this.#compiled
    if (trailing) {
      const reach = this.fullReach(trailing, prev, limitOf(prev))
      if (deferred ? !this.#survives(reach) && this.#blameFirst() : reach < NEVER) return false
    }
    // A candidate that is already complete has had its round, unless it waits for a deadline.
    if (this.#probing) return !!trailing && !(this.mode === 'furthest' && this.#isLate(prev))
    if (this.#isLate(prev)) return false
    this.#accept()
    return true
  }

  #isLate(slot: Slot): boolean {
    return isOver(this.#compiled.within, this.#first.time, slot.time) && this.#blameFirst()
  }

  /** Notes that a failure depended on the first event, so a list that starts later may succeed. */
  #blameFirst(): true {
    return (this.wasRead[this.#compiled.parts[this.#first.queue]!.name] = true)
  }

  /** In a deferred round: whether the deadline was met before the event at `seq` came. */
  #survives(seq: number): boolean {
    const { time, expiredLimits } = this.#first
    return (
      expiredLimits > 0 &&
      this.#compiled.negations.every((guard) => {
        const slot = at(this.state.queues[guard.queue], seq)
        return !slot || isOver(this.#compiled.within, time, slot.time)
      })
    )
  }

  /** A probe's success: what is bound waits for an event that can still come. */
  #waits(): boolean {
    if (this.mode === 'furthest') this.#accept()
    return !this.#offered
  }

  #bind(part: Part, slot: Slot | undefined): void {
    this.bound[part.index] = slot
    if (this.#compiled.conditional) this.#show(part, slot)
  }

  /** Lets `where` see the part's event, and none that an alternative to it bound before. */
  #show({ name, stage }: Part, slot: Slot | undefined): void {
    if (stage.element.kind === 'any') {
      for (const other of stage.parts) this.earlier[other.name] = undefined
    }
    this.earlier[name] = slot?.event
  }

  #choose(part: Part, prev: Slot | undefined): boolean {
    const { stage, index } = part
    const { entry, element } = stage
    const { kind, where } = element
    const isAll = kind === 'all'
    const probing = this.#probing
    const selector = this.mode === 'round' ? part.selector : probing ? 'first' : 'each'
    const sibling = part === stage.parts.at(-1) ? undefined : this.#compiled.parts[index + 1]
    const queue = this.#queue(part)
    const ceiling = probing ? this.state.seq : this.#ceilings[index]! - 1
    let from = prev ? prev.seq + 1 : this.begin
    let to = prev && !isAll ? this.quickReach(entry, prev, limitOf(prev)) : NEVER
    if (isAll && prev && !sibling) {
      // The gap leads to the group's earliest event. If no other part has bound one inside it, the
      // last part must.
      const reach = this.fullReach(entry, prev, limitOf(prev))
      if (!stage.parts.some((other) => this.#seqOf(other) <= reach)) to = reach
    }
    // The `seq` of the one event that this part must bind, or 0.
    let pin = (!prev && this.begin) || (!stage.next && kind !== 'many' ? this.end : 0)
    if (isAll && pin > 0 && this.#isCovered(part, pin)) pin = 0
    const canWait = probing && !this.#offered && pin === 0 && to > this.state.seq
    if (pin > 0) from = Math.max(from, pin)
    to = Math.min(to, ceiling, pin || NEVER)

    if (canWait && this.mode === 'alive' && this.#wait(part, sibling, prev)) return true
    let wanted = selector === 'each' ? Infinity : typeof selector === 'string' ? 1 : selector.take
    let found = false
    if (kind === 'many') {
      if ((found = this.#chooseList(part, prev, selector, from, to, ceiling))) wanted--
    } else {
      const backward = selector === 'last'
      const ranked =
        typeof selector === 'string'
          ? undefined
          : selector.rank(this.#range(queue, from, to)).reverse()
      let reach = prev && !isAll && entry.conditional.length > 0 ? 0 : NEVER
      while (wanted > 0) {
        const slot = ranked
          ? ranked.pop()
          : backward
            ? before(queue, to + 1)
            : after(queue, from - 1)
        if (!slot || (!ranked && (slot.seq < from || slot.seq > to))) break
        this.spend(1)
        if (backward) to = slot.seq - 1
        else from = slot.seq + 1
        if (prev && !probing && !backward && !ranked && this.#isLate(slot)) break
        if (prev && !isInTime(entry.within, prev, slot)) continue
        if (isAll) {
          if (this.#isBound(stage, slot.seq)) continue
        } else {
          if (where && !where(slot.event, this)) continue
          if (slot.seq > (reach ||= this.reach(entry.conditional, prev!, NEVER))) {
            to = Math.min(to, reach)
            continue
          }
          if (!prev) this.#first = slot
        }
        this.#bind(part, slot)
        if (isAll ? this.#join(stage, sibling, prev) : this.#enter(stage.next, slot)) {
          found = true
          wanted--
        } else if (stage.independent && !isAll && !part.transient && !this.keepsDead) {
          if (probing || !this.isAlive(slot)) this.#store.drop(this.state, slot, 'released')
          else to = this.#lowerCeilings() ? Math.min(to, this.#ceilings[index]! - 1) : 0
        }
        this.bound[index] = undefined
      }
    }
    if (wanted === 0) return true
    this.#bind(part, undefined)
    if (kind === 'many') this.earlier[part.name] = []
    // Selection ranks an unbound operand last, so that is tried last.
    const skipped =
      kind === 'any' && sibling
        ? this.#choose(sibling, prev)
        : element.min === 0 && this.#enter(stage.next, prev)
    return (
      skipped || found || (canWait && this.mode === 'furthest' && this.#wait(part, sibling, prev))
    )
  }

  /** Leaves the part to an event yet to come. */
  #wait(part: Part, sibling: Part | undefined, prev: Slot | undefined): boolean {
    const { stage } = part
    if (stage.element.kind === 'all') return this.#join(stage, sibling, prev)
    return this.isOpen(stage.entry, prev!, limitOf(prev!)) && this.#waits()
  }

  #range(queue: Queue | undefined, from: number, to: number): Slot[] {
    const slots: Slot[] = []
    for (let slot = after(queue, from - 1); slot && slot.seq <= to; slot = after(queue, slot.seq)) {
      this.spend(slots.push(slot) && 1)
    }
    return slots
  }

  #seqOf(part: Part): number {
    return (this.bound[part.index] as Slot | undefined)?.seq ?? NaN
  }

  #isBound(stage: Stage, seq: number): boolean {
    for (const part of stage.parts) if (this.#seqOf(part) === seq) return true
    return false
  }

  /** Whether another part of the group has the event at `seq`, or can still take it. */
  #isCovered({ stage, index }: Part, seq: number): boolean {
    for (const other of stage.parts) {
      if (other.index > index && at(this.#queue(other), seq)) return true
    }
    return this.#isBound(stage, seq)
  }

  /** Goes on to the next part of an any-order group or, after its last, to the next stage. */
  #join(stage: Stage, sibling: Part | undefined, prev: Slot | undefined): boolean {
    if (sibling) return this.#choose(sibling, prev)
    let earliest: Slot | undefined
    let latest: Slot | undefined
    for (const part of stage.parts) {
      const slot = this.bound[part.index] as Slot | undefined
      if (!slot) return !(prev && this.hasExpired(stage.entry.within, prev)) && this.#waits()
      if (!earliest || slot.seq < earliest.seq) earliest = slot
      if (!latest || slot.seq > latest.seq) latest = slot
    }
    if (!prev) this.#first = earliest!
    const { where } = stage.element
    return (!where || where(undefined, this)) && this.#enter(stage.next, latest)
  }

  #chooseList(
    part: Part,
    prev: Slot | undefined,
    selector: unknown,
    from: number,
    to: number,
    ceiling: number,
  ): boolean {
    const { entry, inner, next, element } = part.stage
    const { min, max, where } = element
    const probing = this.#probing
    let reach = prev ? 0 : NEVER
    const found = chooseList({
      partial: this,
      knownRuns: this.#knownRuns,
      part,
      selector,
      min: probing ? 1 : min || 1,
      from,
      to,
      ceiling,
      pinned: !next && this.end > 0,
      canStart: (slot) => {
        this.spend(1)
        return (
          (!prev || isInTime(entry.within, prev, slot)) &&
          slot.seq <= (reach || NEVER) &&
          (!where || where(slot.event, this)) &&
          slot.seq <= (reach ||= this.reach(entry.conditional, prev!, NEVER))
        )
      },
      attempt: (members, deadEnds) => {
        const tail = members.at(-1)!
        if (!prev) this.#first = members[0]!
        if (members.length >= min && !deadEnds.has(tail)) {
          this.wasRead[part.name] = false
          if (this.#enter(next, tail)) return true
          if (!this.wasRead[part.name]) deadEnds.add(tail)
        }
        return probing && members.length < max && this.isOpen(inner, tail) && this.#waits()
      },
      probing,
      failed: (run) => {
        if (this.mode !== 'alive' || part.index > 0 || !part.stage.independent) return
        for (const slot of run) this.#store.drop(this.state, slot, 'released')
      },
    })
    this.bound[part.index] = undefined
    return found
  }
}
