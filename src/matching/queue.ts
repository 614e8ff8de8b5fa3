/**
 * The events held for one operand, in order of arrival. Any of them can be removed in amortised
 * constant time, and a search skips the removed ones in the same.
 */
import type { Timer } from '../engine/deadlines.js'

/** One event in one queue. */
export interface Slot {
  readonly event: unknown
  /** Counts the events of the instance, wanted or not, so that adjacency can be told. */
  readonly seq: number
  readonly start: number
  readonly time: number
  /** The index of its queue. */
  readonly queue: number
  /** The next step can come no later than this `seq`. */
  limit: number
  /** How often it was used up, as `consume` counts. */
  uses: number
  /** Whether it has been in a match or a timeout. */
  reported: boolean
  /** All slots of this event, where it has several. */
  twins: Slot[] | undefined
  timer: Timer | undefined
  /** How many of its time limits have run out. */
  lapsed: number
  removed: boolean
  /** Once removed: an index below and one above, with only removed slots in between. */
  skip: [number, number] | undefined
}

/** Unless it is empty, the slots at `head` and at the end are not removed. */
export interface Queue {
  slots: Slot[]
  head: number
  size: number
  /** Where the last search ended, since the next usually starts there. */
  cursor: number
  /** The size at which to look for slots that can no longer match. */
  sweepAt: number
}

/** Later than any `seq`. */
export const NEVER: number = Infinity

export function createQueue(slots: Slot[]): Queue {
  return { slots, head: 0, size: slots.length, cursor: 0, sweepAt: 32 }
}

export function first(queue: Queue | undefined): Slot | undefined {
  return queue && queue.size > 0 ? queue.slots[queue.head] : undefined
}

export function last(queue: Queue | undefined): Slot | undefined {
  return queue && queue.size > 0 ? queue.slots[queue.slots.length - 1] : undefined
}

/** The earliest slot after `seq`. */
export function after(queue: Queue | undefined, seq: number): Slot | undefined {
  const tail = last(queue)
  return tail && tail.seq > seq ? seek(queue!.slots, position(queue!, seq), 1) : undefined
}

/** The latest slot before `seq`. */
export function before(queue: Queue | undefined, seq: number): Slot | undefined {
  const head = first(queue)
  return head && head.seq < seq ? seek(queue!.slots, position(queue!, seq - 1) - 1, 0) : undefined
}

export function at(queue: Queue | undefined, seq: number): Slot | undefined {
  const slot = after(queue, seq - 1)
  return slot?.seq === seq ? slot : undefined
}

/** Makes `seq` the limit of the slots that have none. True if there were any. */
export function mark(queue: Queue | undefined, seq: number): boolean {
  if (last(queue)?.limit !== NEVER) return false
  const { slots, head } = queue!
  for (let index = slots.length; index-- > head && slots[index]!.limit === NEVER;) {
    slots[index]!.limit = seq
  }
  return true
}

export function remove(queue: Queue, slot: Slot): void {
  const { slots } = queue
  slot.removed = true
  if (--queue.size === 0 || slots.length > 2 * queue.size + 16) {
    queue.slots = queue.size === 0 ? [] : slots.filter((other) => !other.removed)
    queue.head = 0
    return
  }
  while (slots[queue.head]!.removed) queue.head++
  while (slots[slots.length - 1]!.removed) slots.pop()
}

/** The index of the first slot after `seq`, removed or not, in a queue that isn't empty. */
function position(queue: Queue, seq: number): number {
  const { slots, cursor } = queue
  let low = queue.head
  let high = slots.length - 1
  if (slots[low]!.seq > seq) return low
  if (slots[high]!.seq <= seq) return high + 1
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
    found = (slot.skip ??= [found - 1, found + 1])[direction]
  }
  while (index !== found) {
    const skip = slots[index]!.skip!
    index = skip[direction]
    skip[direction] = found
  }
  return slots[found]!
}
