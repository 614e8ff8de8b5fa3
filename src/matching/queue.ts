/**
 * The events held for one operand, in order of arrival. Any of them can be removed in amortised
 * constant time, and a search skips the removed ones in the same.
 */
import type { Origin } from './origin.js'
import type { Timer } from '../engine/scheduler.js'

/** What a slot of a composed pattern has beyond an event's. */
export interface Extent {
  /** The `seq` of the first event that it covers. */
  firstSeq: number
  /** When that event came, which is where `within` counts from. */
  since: number
  /** The first `seq` of all that ended together with it: an event, and the matches that it caused. */
  round: number
  /** The `seq` of the source's next event, or NEVER until that is known. */
  nextSeq: number
  /** The events that it covers, in order. */
  origins: readonly Origin[] | undefined
  /** For a match, the range of the `seq`s that it can follow. */
  follows: readonly [from: number, to: number] | undefined
}

/** One event in one queue. The match of a rule that is an operand counts as an event. */
export interface Slot extends Extent {
  readonly event: unknown
  /** The event's position among all events of its key or window, held or not. */
  readonly seq: number
  start: number
  readonly time: number
  /** The index of its queue. */
  readonly queue: number
  /** The next step can come no later than this `seq`. 0 means no limit, since V8 stores Infinity as a heap number. */
  nextBy: number
  /** How often it was used up, as `consume` counts. */
  uses: number
  /** Whether it has been in a match or a timeout. */
  reported: boolean
  /** All slots of this event, this one included, if it is in several queues. */
  copies: Slot[] | undefined
  timer: Timer | undefined
  /** How many of its time limits have run out. */
  expiredLimits: number
  removed: boolean
  /** Once removed: an index below and one above, with only removed slots in between. */
  removedRange: [number, number] | undefined
}

export interface Queue {
  first: Slot | undefined
  last: Slot | undefined
  size: number
  /**
   * The slots in order, removed ones included: `first` is at index `head`, and `last` at the end.
   * Most queues hold one slot at most, and then there is no array.
   */
  slots: Slot[] | undefined
  head: number
  /** Where the last search ended, since the next usually starts there. */
  cursor: number
  /** The size at which to look for slots that can no longer match. */
  sweepAt: number
}

/** Later than any `seq`. */
export const NEVER: number = Infinity

/** A queue shorter than this is not worth a sweep. */
export const FIRST_SWEEP = 32

export function limitOf(slot: Slot): number {
  return slot.nextBy || NEVER
}

/** Whether the slot is an event, or the match of a run that began after `previous`. */
export function canFollow({ follows }: Slot, previous: Slot | undefined): boolean {
  const seq = previous?.seq ?? 0
  return !follows || (follows[0] <= seq && seq <= follows[1])
}

export function createQueue(): Queue {
  return {
    first: undefined,
    last: undefined,
    size: 0,
    slots: undefined,
    head: 0,
    cursor: 0,
    sweepAt: FIRST_SWEEP,
  }
}

export function append(queue: Queue, slot: Slot): void {
  if (++queue.size === 1) {
    queue.first = slot
    // An empty state may be freed at any time, so an emptied queue must behave like a new one.
    queue.sweepAt = FIRST_SWEEP
  } else if (queue.slots) queue.slots.push(slot)
  else queue.slots = [queue.first!, slot]
  queue.last = slot
}

export function slotsOf(queue: Queue | undefined): Slot[] {
  return queue?.slots?.filter((slot) => !slot.removed) ?? (queue?.first ? [queue.first] : [])
}

/** The earliest slot after `seq`. */
export function after(queue: Queue | undefined, seq: number): Slot | undefined {
  if (!queue?.last || queue.last.seq <= seq) return undefined
  return queue.first!.seq > seq ? queue.first : seek(queue.slots!, position(queue, seq), 1)
}

/** The latest slot before `seq`. */
export function before(queue: Queue | undefined, seq: number): Slot | undefined {
  if (!queue?.first || queue.first.seq >= seq) return undefined
  return queue.last!.seq < seq ? queue.last : seek(queue.slots!, position(queue, seq - 1) - 1, 0)
}

export function at(queue: Queue | undefined, seq: number): Slot | undefined {
  const slot = after(queue, seq - 1)
  return slot?.seq === seq ? slot : undefined
}

/** Makes `seq` the limit of the slots that have none. True if there were any. */
export function mark(queue: Queue | undefined, seq: number): boolean {
  if (queue?.last?.nextBy !== 0) return false
  const { slots, head } = queue
  queue.last.nextBy = seq
  if (!slots) return true
  for (let index = slots.length - 1; index-- > head && slots[index]!.nextBy === 0;) {
    slots[index]!.nextBy = seq
  }
  return true
}

export function remove(queue: Queue, slot: Slot): void {
  slot.removed = true
  if (--queue.size < 2) {
    const other = slot === queue.first ? queue.last : queue.first
    queue.first = queue.last = queue.size === 1 ? other : undefined
    queue.slots = undefined
    queue.head = 0
    return
  }
  let slots = queue.slots!
  if (slots.length > 2 * queue.size + 16) {
    slots = queue.slots = slotsOf(queue)
    queue.head = 0
  }
  while (slots[queue.head]!.removed) queue.head++
  while (slots[slots.length - 1]!.removed) slots.pop()
  queue.first = slots[queue.head]
  queue.last = slots[slots.length - 1]
}

/** The index of the first slot after `seq`, removed or not. Needs `first.seq <= seq < last.seq`. */
function position(queue: Queue, seq: number): number {
  const slots = queue.slots!
  const { cursor } = queue
  let low = queue.head
  let high = slots.length - 1
  if (cursor < high && slots[cursor]!.seq <= seq && slots[cursor + 1]!.seq > seq) {
    return ++queue.cursor
  }
  while (high - low > 1) {
    const middle = (low + high) >> 1
    if (slots[middle]!.seq > seq) high = middle
    else low = middle
  }
  return (queue.cursor = high)
}

/** The nearest slot from `index`, downward (0) or upward (1), that is not removed. */
function seek(slots: Slot[], index: number, direction: 0 | 1): Slot {
  let found = index
  for (let slot; (slot = slots[found]!).removed;) {
    found = (slot.removedRange ??= [found - 1, found + 1])[direction]
  }
  while (index !== found) {
    const skip = slots[index]!.removedRange!
    index = skip[direction]
    skip[direction] = found
  }
  return slots[found]!
}
