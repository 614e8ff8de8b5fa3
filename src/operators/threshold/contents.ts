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
  /** Where nothing ever leaves and no lineage is wanted, only the first event has an entry. */
  entries: unknown[] | undefined
  /** Where the oldest entry begins, and where the newer part does. */
  head: number
  split: number
  count: number
  last: unknown
  /** The total of the newer part; for `distinct`, a Map that counts each value in the window. */
  total: unknown
}

export function clear(contents: Contents): void {
  contents.entries = contents.last = contents.total = undefined
  contents.head = contents.split = contents.count = 0
}

/** Adds an event to the total, without an entry. */
export function accumulate(
  contents: Contents,
  { concat, distinct }: Aggregate,
  event: unknown,
  part: unknown,
): void {
  if (concat) {
    const isFirst = contents.count * SLOTS === contents.split - contents.head
    contents.total = isFirst ? part : concat(contents.total, part)
  } else if (distinct) {
    const counts = (contents.total ??= new Map()) as Map<unknown, number>
    counts.set(part, (counts.get(part) ?? 0) + 1)
  }
  contents.count++
  contents.last = event
}

/** Gives the event just accumulated an entry. `order` is its place among deadlines that tie. */
export function list(contents: Contents, time: number, part: unknown, order: number): void {
  if (contents.entries) contents.entries.push(contents.last, time, part, order)
  else contents.entries = [contents.last, time, part, order]
}

export function removeOldest(contents: Contents, { concat, distinct }: Aggregate): void {
  if (contents.count === 1) return clear(contents)
  if (contents.head === contents.split) turnOver(contents, concat)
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
  contents.head += SLOTS
  contents.count--
}

function turnOver(contents: Contents, concat: Aggregate['concat']): void {
  const entries = (contents.entries = contents.entries!.slice(contents.head))
  contents.head = 0
  contents.split = entries.length
  if (!concat) return
  for (let slot = entries.length - 2 * SLOTS + PART; slot > 0; slot -= SLOTS) {
    entries[slot] = concat(entries[slot], entries[slot + SLOTS])
  }
}

/** The aggregate of a window that is not empty. */
export function resultOf(contents: Contents, { concat, distinct, finish }: Aggregate): unknown {
  const { entries, head, split, count } = contents
  let { total } = contents
  if (distinct) return (total as Map<unknown, number>).size
  if (concat && head < split) {
    const older = entries![head + PART]
    total = split < entries!.length ? concat(older, total) : older
  }
  return finish ? finish(total, count) : total
}

export const oldestEvent = ({ entries, head }: Contents): unknown => entries?.[head + EVENT]
export const oldestTime = ({ entries, head }: Contents): number => entries![head + TIME] as number
export const oldestOrder = ({ entries, head }: Contents): number => entries![head + ORDER] as number

export function newestTime({ entries }: Contents): number {
  return entries![entries!.length - SLOTS + TIME] as number
}

export function allEvents({ entries = [], head }: Contents): unknown[] {
  return entries.filter((_, slot) => slot >= head && slot % SLOTS === EVENT)
}
