/**
 * The events of a sliding window and their total, at a constant amortised cost per event.
 *
 * They are a queue in two parts. Each event of the older part carries the total from itself to the
 * end of that part, and the newer part has one running total. When the older part is used up, the
 * newer takes its place. So the total is only ever built from events that are still there.
 */
import type { Aggregate } from './aggregates.js'

// An entry is four slots of one array, so that it costs no object.
const EVENT = 0
const TIME = 1
const PART = 2
const ORDER = 3
const SLOTS = 4

export interface Contents {
  /**
   * A ring whose length is a power of two, so that a steady window allocates nothing. Where nothing
   * ever leaves and no lineage is wanted, only the first event has an entry.
   */
  entries: unknown[] | undefined
  /** Where the oldest entry begins. */
  head: number
  count: number
  /** How many of them are in the older part. */
  older: number
  last: unknown
  /** The total of the newer part; for `distinct`, a Map that counts each value in the window. */
  total: unknown
}

export function clear(contents: Contents): void {
  contents.entries = contents.last = contents.total = undefined
  contents.head = contents.older = contents.count = 0
}

/** Adds an event to the total, without an entry. */
export function accumulate(
  contents: Contents,
  { concat, distinct }: Aggregate,
  event: unknown,
  part: unknown,
): void {
  if (concat) {
    contents.total = contents.count === contents.older ? part : concat(contents.total, part)
  } else if (distinct) {
    const counts = (contents.total ??= new Map()) as Map<unknown, number>
    counts.set(part, (counts.get(part) ?? 0) + 1)
  }
  contents.count++
  contents.last = event
}

/** Gives the event just accumulated an entry. `order` is its place among deadlines that tie. */
export function list(contents: Contents, time: number, part: unknown, order: number): void {
  const before = contents.count - 1
  if (before * SLOTS === (contents.entries?.length ?? 0)) resize(contents, before, 2 * before || 1)
  const entries = contents.entries!
  const at = placeOf(contents, before)
  entries[at + EVENT] = contents.last
  entries[at + TIME] = time
  entries[at + PART] = part
  entries[at + ORDER] = order
}

export function removeOldest(contents: Contents, { concat, distinct }: Aggregate): void {
  if (contents.count === 1) return clear(contents)
  if (contents.older === 0) turnOver(contents, concat)
  const entries = contents.entries!
  const { head } = contents
  if (distinct) {
    const counts = contents.total as Map<unknown, number>
    const part = entries[head + PART]
    const left = counts.get(part)! - 1
    if (left > 0) counts.set(part, left)
    else counts.delete(part)
  }
  entries[head + EVENT] = entries[head + PART] = undefined
  contents.head = placeOf(contents, 1)
  contents.older--
  const count = --contents.count
  if (count * 8 * SLOTS === entries.length) resize(contents, count, 2 * count)
}

/** Where the entry begins that has `index` older ones before it. */
function placeOf({ entries, head }: Contents, index: number): number {
  return (head + index * SLOTS) & (entries!.length - 1)
}

function resize(contents: Contents, used: number, room: number): void {
  const { entries, head } = contents
  // oxlint-disable-next-line no-new-array -- Array.from would make a call for each slot.
  const ring = new Array<unknown>(room * SLOTS)
  for (let slot = 0; slot < ring.length; slot++) {
    ring[slot] = slot < used * SLOTS ? entries![(head + slot) & (entries!.length - 1)] : undefined
  }
  contents.entries = ring
  contents.head = 0
}

export function turnOver(contents: Contents, concat: Aggregate['concat']): void {
  const entries = contents.entries!
  contents.older = contents.count
  if (!concat) return
  let total = entries[placeOf(contents, contents.count - 1) + PART]
  for (let index = contents.count - 1; index-- > 0;) {
    const slot = placeOf(contents, index) + PART
    entries[slot] = total = concat(entries[slot], total)
  }
}

/** The aggregate of a window that is not empty. */
export function resultOf(contents: Contents, { concat, distinct, finish }: Aggregate): unknown {
  const { entries, head, older, count } = contents
  let { total } = contents
  if (distinct) return (total as Map<unknown, number>).size
  if (concat && older > 0) {
    const earlier = entries![head + PART]
    total = older < count ? concat(earlier, total) : earlier
  }
  return finish ? finish(total, count) : total
}

export const oldestEvent = ({ entries, head }: Contents): unknown => entries?.[head + EVENT]
export const oldestTime = ({ entries, head }: Contents): number => entries![head + TIME] as number
export const oldestOrder = ({ entries, head }: Contents): number => entries![head + ORDER] as number

export function newestTime(contents: Contents): number {
  return contents.entries![placeOf(contents, contents.count - 1) + TIME] as number
}

export function allEvents(contents: Contents): unknown[] {
  const { entries, count } = contents
  return Array.from({ length: count }, (_, index) => entries![placeOf(contents, index) + EVENT])
}

/** Each listed event with its time and order, oldest first. */
export function listed(contents: Contents, count: number): [unknown, number, number][] {
  const entries = contents.entries!
  return Array.from({ length: count }, (_, index) => {
    const at = placeOf(contents, index)
    return [entries[at + EVENT], entries[at + TIME] as number, entries[at + ORDER] as number]
  })
}
