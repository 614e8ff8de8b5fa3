/**
 * The aggregates of a sliding window, at a constant amortised cost for each event.
 *
 * The events are a queue in two parts. Each event of the older part carries the total from itself
 * to the end of that part, and the newer part has one running total. When the older part is used
 * up, the newer takes its place. Nothing is ever subtracted, so nothing can drift.
 *
 * The kinds of aggregate are cases of a switch, not objects with methods, so that a process with
 * many kinds makes no megamorphic call.
 */
import { Percentile } from './percentile.js'
import { CARRIED, type Column, type Contents, type Layout } from './rows.js'
import { ORDER, resize, rowOf, TIME, timeAt } from './rows.js'
import { addReading, foldReadings } from './time-weighted.js'

/** A ring with no more room than this is left as it is. */
export const SMALLEST_RING = 4

type Counts = Map<unknown, number>

/**
 * Adds an event, given its value for each column. Unless it is `listed`, it takes the row of the
 * event before it, if that is not the first.
 */
export function add(
  layout: Layout,
  contents: Contents,
  event: unknown,
  parts: readonly unknown[],
  time: number,
  order: number,
  listed: boolean,
): void {
  const { columns, cells, slots } = layout
  const index = listed || contents.size === 0 ? contents.size : 1
  if (index === contents.room) relocate(layout, contents, roomAfter(index))
  const { numbers, values } = contents
  const row = rowOf(layout, contents, index)
  const newer = contents.count - contents.older
  for (let which = 0; which < columns.length; which++) {
    const column = columns[which]!
    const { kind, cell, slot } = column
    const part = parts[which] as number
    const own = row * cells + cell
    switch (kind) {
      case 'count':
        break
      case 'avg':
      case 'sum':
      case 'max':
      case 'min':
        numbers[own] = part
        numbers[cell] = newer === 0 ? part : join(kind, numbers[cell]!, part)
        break
      case 'stddev':
        numbers[own] = part
        numbers[own + 1] = 0
        if (newer > 0) mergeSpreads(numbers, cell, newer, own, 1, cell)
        else {
          numbers[cell] = part
          numbers[cell + 1] = 0
        }
        break
      case 'percentile':
        numbers[own] = part
        ;((values[slot] ??= new Percentile()) as Percentile).add(numbers, own)
        break
      case 'timeAvg':
      case 'timeIn':
        addReading(layout, contents, column, part, time)
        numbers[own] = part
        break
      case 'delta':
      case 'rate':
        numbers[own] = part
        break
      default:
        values[row * slots + slot] = part
        if (kind === 'distinct') tally((values[slot] ??= new Map()) as Counts, part, 1)
        else if (kind === 'monoid') {
          values[slot] = newer === 0 ? part : column.monoid!.concat(values[slot], part)
        }
    }
  }
  numbers[row * cells + TIME] = time
  if (index === 0) numbers[TIME] = time
  if (layout.hasOrder) numbers[row * cells + ORDER] = order
  values[row * slots] = event
  contents.size = index + 1
  contents.count++
}

/** Removes the oldest event. If it `holdsOn`, time-weighted columns keep it as the carried reading. */
export function removeOldest(layout: Layout, contents: Contents, holdsOn: boolean): void {
  if (contents.older === 0) turnOver(layout, contents)
  const { columns, cells, slots, ring } = layout
  const { numbers, values } = contents
  const row = ring + contents.head
  if (holdsOn) {
    for (let cell = 0; cell < cells; cell++) {
      numbers[CARRIED * cells + cell] = numbers[row * cells + cell]!
    }
    values[CARRIED * slots] = values[row * slots]
  }
  for (let which = 0; slots > 1 && which < columns.length; which++) {
    const { kind, cell, slot } = columns[which]!
    if (kind === 'percentile') (values[slot] as Percentile).remove(numbers, row * cells + cell)
    else if (kind === 'distinct') tally(values[slot] as Counts, values[row * slots + slot], -1)
  }
  for (let slot = 0; slot < slots; slot++) values[row * slots + slot] = undefined
  contents.head = (contents.head + 1) & (contents.room - 1)
  numbers[TIME] = numbers[(ring + contents.head) * cells + TIME]!
  contents.older--
  contents.count--
  if (--contents.size * 8 <= contents.room) shrink(layout, contents)
}

/** The next size of a full ring. Small ones skip a size, as moving costs more than their spare room. */
function roomAfter(room: number): number {
  return room === 8 || room === 32 ? 4 * room : 2 * room || 2
}

/** Gives up the room of a ring that is mostly empty. */
export function shrink(layout: Layout, contents: Contents): void {
  let { room } = contents
  while (contents.size * 8 <= room && room > SMALLEST_RING) room /= 4
  if (room < contents.room) relocate(layout, contents, room)
}

/** Makes all events the older part. */
export function turnOver(layout: Layout, contents: Contents): void {
  const { numbers, values, size: older } = contents
  const { columns, cells, slots } = layout
  contents.older = older
  for (const column of columns) {
    const { kind, cell, slot, monoid } = column
    if (kind === 'timeAvg' || kind === 'timeIn') foldReadings(layout, contents, column)
    const joins = kind === 'avg' || kind === 'sum' || kind === 'max' || kind === 'min'
    if (!joins && kind !== 'stddev' && !monoid) continue
    for (let index = older - 2; index >= 0; index--) {
      const row = rowOf(layout, contents, index)
      const next = rowOf(layout, contents, index + 1)
      const own = row * cells + cell
      if (joins) numbers[own] = join(kind, numbers[own]!, numbers[next * cells + cell]!)
      else if (monoid) {
        const part = values[row * slots + slot]
        values[row * slots + slot] = monoid.concat(part, values[next * slots + slot])
      } else mergeSpreads(numbers, own, 1, next * cells + cell, older - 1 - index, own)
    }
  }
}

/** The result of a column that is not time-weighted; undefined if it has none. */
export function totalOf(layout: Layout, contents: Contents, column: Column): unknown {
  const { numbers, values, count, older } = contents
  const { kind, cell } = column
  if (kind === 'count') return count
  if (count === 0) return kind === 'sum' || kind === 'distinct' ? 0 : undefined
  const oldest = layout.ring + contents.head
  const first = oldest * layout.cells + cell
  if (kind === 'avg' || kind === 'sum' || kind === 'max' || kind === 'min') {
    let total = numbers[older === 0 ? cell : first]!
    if (older > 0 && older < count) total = join(kind, total, numbers[cell]!)
    return kind === 'avg' ? total / count : total
  }
  const { slot } = column
  const newest = rowOf(layout, contents, contents.size - 1)
  switch (kind) {
    case 'percentile':
      return (values[slot] as Percentile).result(numbers, column.percent)
    case 'stddev': {
      if (older === 0 || older === count) {
        return Math.sqrt(numbers[(older === 0 ? cell : first) + 1]! / count)
      }
      return Math.sqrt(squaresOf(numbers, first, older, cell, count - older) / count)
    }
    case 'distinct':
      return (values[slot] as Counts).size
    case 'delta':
    case 'rate': {
      const delta = numbers[newest * layout.cells + cell]! - numbers[first]!
      if (kind === 'delta') return delta
      const ms = timeAt(layout, contents, contents.size - 1) - timeAt(layout, contents, 0)
      return ms > 0 ? (delta * 1000) / ms : undefined
    }
    case 'monoid': {
      const earlier = values[(older === 0 ? 0 : oldest) * layout.slots + slot]
      return older === 0 || older === count ? earlier : column.monoid!.concat(earlier, values[slot])
    }
    default:
      return values[(kind === 'first' ? oldest : newest) * layout.slots + slot]
  }
}

/** Resizes the ring, and tells the percentiles where their values have gone. */
function relocate(layout: Layout, contents: Contents, room: number): void {
  resize(layout, contents, room)
  for (const { kind, cell, slot } of layout.columns) {
    for (let index = 0; kind === 'percentile' && index < contents.size; index++) {
      const percentile = contents.values[slot] as Percentile
      percentile.moved(contents.numbers, (layout.ring + index) * layout.cells + cell)
    }
  }
}

function join(kind: Column['kind'], earlier: number, later: number): number {
  if (kind === 'max') return Math.max(earlier, later)
  return kind === 'min' ? Math.min(earlier, later) : earlier + later
}

function tally(counts: Counts, part: unknown, change: number): void {
  const count = (counts.get(part) ?? 0) + change
  if (count > 0) counts.set(part, count)
  else counts.delete(part)
}

/**
 * A spread is two cells: a mean, and the sum of squared distances from it. Those at `a` and `b`,
 * of `m` and `n` values, merge into `target` without cancellation.
 */
function mergeSpreads(
  numbers: number[],
  a: number,
  m: number,
  b: number,
  n: number,
  target: number,
): void {
  numbers[target + 1] = squaresOf(numbers, a, m, b, n)
  numbers[target] = numbers[a]! + ((numbers[b]! - numbers[a]!) * n) / (m + n)
}

function squaresOf(numbers: number[], a: number, m: number, b: number, n: number): number {
  const step = numbers[b]! - numbers[a]!
  return numbers[a + 1]! + numbers[b + 1]! + (step * step * m * n) / (m + n)
}
