/**
 * The steps of an ordinary event in a window of time that has only counts, sums, means and extremes,
 * as most do. They work on the same rows as totals.ts, with the same results, in far fewer
 * instructions. What is rare, such as a ring that must grow, is left to the window.
 */
import type { Budget } from '../../engine/budget.js'
import type { Port } from '../../engine/port.js'
import type { Aggregate } from './aggregates.js'
import type { Column } from './rows.js'
import { shrink, SMALLEST_RING } from './totals.js'
import type { SlidingWindow, Windowed, WindowOptions } from './window.js'

const KINDS: readonly Column['kind'][] = ['sum', 'avg', 'min', 'max']

/** False if the window has another aggregate, or must tell `explain` of each step. */
export function isPlain({ aggregates, over }: WindowOptions, { trace }: Port): boolean {
  const fits = ({ kind, value }: Aggregate): boolean =>
    kind === 'count' ? !value : KINDS.includes(kind)
  return over.ms < Infinity && !trace && aggregates.every(fits)
}

/** Joins two totals of a column. */
export function join(side: number, earlier: number, later: number): number {
  if (side === 0) return earlier + later
  return side > 0 ? Math.max(earlier, later) : Math.min(earlier, later)
}

/** A column of such a window. It has flags and numbers where a `Column` has names, as those are quicker to test. */
export class PlainColumn {
  /** Its value for the event that was last read. */
  part = NaN
  /** The next column that has a cell. */
  next: PlainColumn | undefined = undefined
  readonly name: string
  readonly value: Column['value']
  /** A count has none, which is written 0. */
  readonly cell: number
  /** 1 for a maximum, -1 for a minimum, and 0 for a sum. */
  readonly side: number
  readonly isMean: boolean

  constructor(
    readonly column: Column,
    private readonly cells: number,
  ) {
    const { kind } = column
    this.name = column.name
    this.value = column.value
    this.cell = kind === 'count' ? 0 : column.cell
    this.side = kind === 'max' ? 1 : kind === 'min' ? -1 : 0
    this.isMean = kind === 'avg'
  }

  /** The result of a window that is not empty. */
  resultOf({ numbers, size, older, head }: Windowed): number {
    const { cell, side } = this
    if (cell === 0) return size
    let total = numbers[older === 0 ? cell : (head + 1) * this.cells + cell]!
    if (older !== 0 && older !== size) total = join(side, total, numbers[cell]!)
    return this.isMean === true ? total / size : total
  }
}

/** In such a window the ring begins at row 1, a row has one slot, and a row's time is its cell 0. */
export class PlainSteps {
  readonly columns: readonly PlainColumn[]
  readonly ms: number
  readonly cells: number
  readonly hasOrder: boolean
  /** The first column that has a cell. */
  readonly numeric: PlainColumn | undefined

  constructor(
    readonly window: SlidingWindow,
    readonly budget: Budget,
  ) {
    const { columns, cells, hasOrder } = window.layout
    this.columns = columns.map((column) => new PlainColumn(column, cells))
    this.ms = window.over.ms
    this.cells = cells
    this.hasOrder = hasOrder
    const numeric = this.columns.filter(({ cell }) => cell > 0)
    for (const [index, column] of numeric.entries()) column.next = numeric[index + 1]
    this.numeric = numeric[0]
  }

  /** As `SlidingWindow.take`, for an event whose values are in the columns. */
  put(state: Windowed, event: unknown, time: number, tiesToo: boolean, order: number): boolean {
    this.ageOut(state, time, tiesToo)
    const { size, room, numbers } = state
    if (size === room) return this.grow(state, event, time, order)
    if (this.budget.hold(state.unit, event) === false) return false
    const row = ((state.head + size) & (room - 1)) + 1
    const start = row * this.cells
    numbers[start] = time
    if (size === 0) numbers[0] = time
    if (this.hasOrder === true) numbers[start + 1] = order
    for (let plain = this.numeric; plain !== undefined; plain = plain.next) {
      const { cell, part, side } = plain
      numbers[start + cell] = part
      numbers[cell] = size === state.older ? part : join(side, numbers[cell]!, part)
    }
    state.values[row] = event
    state.size = state.count = size + 1
    return true
  }

  ageOut(state: Windowed, time: number, tiesToo: boolean): void {
    const { numbers, values, room, size: before } = state
    const { ms, cells } = this
    let { head, size, older } = state
    let oldest = numbers[0]!
    while (size > 0 && (oldest + ms < time || (oldest + ms === time && tiesToo === true))) {
      if (older === 0) older = this.turnOver(numbers, head, size, room)
      values[head + 1] = undefined
      head = (head + 1) & (room - 1)
      oldest = numbers[(head + 1) * cells]!
      older--
      size--
    }
    if (size < before) {
      this.budget.release(state.unit, before - size)
      numbers[0] = oldest
      state.head = head
      state.older = older
      state.size = state.count = size
    }
    if (size * 8 <= room && room > SMALLEST_RING) shrink(this.window.layout, state)
  }

  /** Makes all events the older part, and gives their number. */
  private turnOver(numbers: number[], head: number, size: number, room: number): number {
    const { cells } = this
    for (let plain = this.numeric; plain !== undefined; plain = plain.next) {
      const { cell, side } = plain
      let total = numbers[(((head + size - 1) & (room - 1)) + 1) * cells + cell]!
      for (let index = size - 2; index >= 0; index--) {
        const at = (((head + index) & (room - 1)) + 1) * cells + cell
        numbers[at] = total = join(side, numbers[at]!, total)
      }
    }
    return size
  }

  private grow(state: Windowed, event: unknown, time: number, order: number): boolean {
    const { window, columns } = this
    for (let which = 0; which < columns.length; which++) window.parts[which] = columns[which]!.part
    return window.add(state, event, time, order)
  }
}
