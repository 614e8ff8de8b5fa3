/** The candidate that a search is building, and the tests on the gaps in it. */
import { isOver, type Span } from '../engine/duration.js'
import { INCLUSIVE_RANK } from '../engine/scheduler.js'
import type { Bindings, GapRules, Guard, Part } from './plan.js'
import { after, canFollow, NEVER, type Slot } from './queue.js'
import type { State } from './store.js'

/** Thrown to abandon a search that has used up its steps. */
export const EXHAUSTED: unique symbol = Symbol()

export class PartialMatch implements Bindings {
  state!: State
  /** What each part has bound. */
  readonly bound: (Slot | Slot[] | undefined)[] = []
  /** The same by name, as `where` sees it. */
  readonly earlier: Record<string, unknown> = {}
  readonly wasRead: Record<string, boolean> = {}
  steps = 0
  maxSteps = 0
  now = 0
  /**
   * An instant has three moments: exclusive limits run out, its events arrive, and inclusive limits
   * run out. This is true at the last of them.
   */
  afterEvents = false
  /** Whether to judge as things stood just before the latest limits ran out. */
  beforeExpiry = false

  spend(steps: number): void {
    if ((this.steps += steps) > this.maxSteps) throw EXHAUSTED
  }

  /** The `seq` of the first event after `from` that ends the gap, if sooner than `limit`. */
  reach(guards: readonly Guard[], from: Slot, limit: number): number {
    for (const guard of guards) {
      if (!guard.sources.includes(from.queue)) continue
      const queue = this.state.queues[guard.queue]
      for (let slot = after(queue, from.seq); slot && slot.seq < limit;) {
        if (
          (guard.adjacent && slot.seq > from.nextSeq) ||
          (guard.within && isOver(guard.within, from.time, slot.time))
        )
          break
        this.spend(1)
        if (canFollow(slot, from) && (!guard.where || guard.where(slot.event, this)))
          limit = slot.seq
        else slot = after(queue, slot.seq)
      }
    }
    return limit
  }

  /** As `reach`, for the conditions of a gap that need no `where`. */
  quickReach({ strict, guards }: GapRules, from: Slot, limit: number): number {
    if (strict && from.nextSeq < limit) limit = from.nextSeq
    return guards.length > 0 ? this.reach(guards, from, limit) : limit
  }

  fullReach(gapRules: GapRules, from: Slot, limit: number): number {
    return this.reach(gapRules.conditional, from, this.quickReach(gapRules, from, limit))
  }

  /** Whether something yet to come for `part` can begin by `reach`. A rule's match may have begun already. */
  canCome({ index }: Part, from: Slot | undefined, reach: number): boolean {
    const { seq, runs } = this.state
    if (reach > seq || !runs) return reach > seq
    for (const run of runs) {
      if (run.part === index && run.from <= from!.seq && from!.seq <= run.to)
        return run.busySince <= reach
    }
    return false
  }

  /** Whether something yet to come for `part` could cross the gap. */
  isOpen(part: Part, gapRules: GapRules, from: Slot, limit: number = NEVER): boolean {
    return (
      !this.hasExpired(gapRules.within, from) &&
      this.canCome(part, from, this.fullReach(gapRules, from, limit))
    )
  }

  /** A limit that ends now has run out only once its timer has been met. */
  hasExpired({ ms, inclusive }: Span, slot: Slot, time: number = slot.time): boolean {
    const end = time + ms
    if (end !== this.now) return end < this.now
    const { timer } = slot
    const isPending = timer?.state && timer.at === end && timer.rank >= INCLUSIVE_RANK === inclusive
    return !isPending && +this.afterEvents - +this.beforeExpiry >= +inclusive
  }
}

/** Whether the times allow `slot` to come after `from`. */
export function isInTime(within: Span, from: Slot, slot: Slot): boolean {
  return slot.start >= from.time && !isOver(within, from.time, slot.time)
}
