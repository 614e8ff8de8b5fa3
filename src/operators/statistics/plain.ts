/**
 * The steps of an ordinary event in a window of time that has only counts, sums, means and extremes,
 * as most do. They work on the same rows as totals.ts, with the same results, in far fewer
 * instructions. What is rare, such as a ring that must grow, is left to the window.
 */
import type { Budget } from '../../engine/budget.js'
import type { Port } from '../../engine/port.js'
import type { Column } from './rows.js'
import type { SlidingWindow, Windowed } from './window.js'

const KINDS: readonly Column['kind'][] = ['sum', 'avg', 'min', 'max']

/** Undefined if the window has another aggregate, or must tell `explain` of each step. */
export function plainStepsOf(
  window: SlidingWindow,
  { trace, budget }: Port,
): PlainSteps | undefined {
  const fits = ({ kind, value }: Column): boolean =>
    kind === 'count' ? !value : KINDS.includes(kind)
  const isPlain = window.over.ms < Infinity && !trace && window.layout.columns.every(fits)
  return isPlain ? new PlainSteps(window, budget) : undefined
}

/** In such a window the ring begins at row 1, a row has one slot, and a row's time is its cell 0. */
export class PlainSteps {
  private readonly ms: number
  private readonly cells: number
  private readonly hasOrder: boolean
  /** The columns that have a cell, and their values for the event that was last read. */
  private readonly numeric: readonly Column[]
  private readonly parts: number[]

  constructor(
    private readonly window: SlidingWindow,
    private readonly budget: Budget,
  ) {
    const { columns, cells, hasOrder } = window.layout
    this.ms = window.over.ms
    this.cells = cells
    this.hasOrder = hasOrder
    this.numeric = columns.filter((column) => column.cells > 0)
    this.parts = this.numeric.map(() => NaN)
  }

  read(state: Windowed, event: unknown): boolean {
    const { numeric, parts } = this
    for (let which = 0; which < numeric.length; which++) {
      const column = numeric[which]!
      const { value } = column
      const part = value!(event)
      if (!Number.isFinite(part)) return this.window.refuse(state, event, column, part)
      parts[which] = part as number
    }
    return true
  }

  ageOut(state: Windowed, time: number, tiesToo: boolean): boolean {
    const { numbers, size: before } = state
    let size = before
    for (; size > 0; state.size = state.count = --size) {
      const at = numbers[0]! + this.ms
      if (at > time || (at === time && !tiesToo)) break
      const { older, room, head } = state
      if (older === 0 || (size - 1) << 3 === room) return this.window.ageOut(state, time, tiesToo)
      const next = (head + 1) & (room - 1)
      numbers[0] = numbers[(next + 1) * this.cells]!
      state.values[head + 1] = undefined
      state.head = next
      state.older = older - 1
      this.budget.release(state.unit, 1)
    }
    return size < before
  }

  add(state: Windowed, event: unknown, time: number, order: number): boolean {
    const { size, room } = state
    if (size === room || size === 0) return this.addSlowly(state, event, time, order)
    if (!this.budget.hold(state.unit, event)) return false
    const { numeric, parts } = this
    const { numbers } = state
    const row = ((state.head + size) & (room - 1)) + 1
    const start = row * this.cells
    const isFirstNewer = size === state.older
    numbers[start] = time
    if (this.hasOrder) numbers[start + 1] = order
    for (let which = 0; which < numeric.length; which++) {
      const { kind, cell } = numeric[which]!
      const part = parts[which]!
      numbers[start + cell] = part
      const total = numbers[cell]!
      if (isFirstNewer) numbers[cell] = part
      else if (kind === 'max') numbers[cell] = Math.max(total, part)
      else numbers[cell] = kind === 'min' ? Math.min(total, part) : total + part
    }
    state.values[row] = event
    state.size = state.count = size + 1
    return true
  }

  /** The result of a window that is not empty. */
  resultOf({ numbers, size, older, head }: Windowed, { kind, cell }: Column): number {
    if (kind === 'count') return size
    const earlier = numbers[older === 0 ? cell : (head + 1) * this.cells + cell]!
    if (older === 0 || older === size) return kind === 'avg' ? earlier / size : earlier
    const later = numbers[cell]!
    if (kind === 'avg') return (earlier + later) / size
    if (kind === 'sum') return earlier + later
    return kind === 'max' ? Math.max(earlier, later) : Math.min(earlier, later)
  }

  private addSlowly(state: Windowed, event: unknown, time: number, order: number): boolean {
    const { window, numeric, parts } = this
    const { columns } = window.layout
    for (let which = 0, next = 0; which < columns.length; which++) {
      if (columns[which] === numeric[next]) window.parts[which] = parts[next++]
    }
    return window.add(state, event, time, order)
  }
}
