import type { Budget } from '../../engine/budget.js'
import type { Deadlines } from '../../engine/deadlines.js'
import { Forwarder } from '../../engine/forwarder.js'
import type { Machine } from '../../engine/machine.js'
import { fits, type Test } from '../../engine/operand.js'
import type { Port } from '../../engine/port.js'
import type { KeyRecord } from '../../engine/saving.js'
import type { KeyedOutlet } from '../../engine/settings.js'
import type { Level } from '../common/level.js'
import { join, sideOf } from '../statistics/plain.js'
import type { Column } from '../statistics/rows.js'
import { shrink } from '../statistics/totals.js'
import type { SlidingWindow } from '../statistics/window.js'
import type { State, ThresholdForm } from './state.js'

/** What `PlainThreshold` needs of the general machine. */
export interface PlainParts {
  readonly of: Test | undefined
  readonly level: Level
  readonly window: SlidingWindow
  readonly tiesLeaveFirst: boolean
  readonly deadlines: Pick<Deadlines<State>, 'nextOrder'>
  /** Takes a result that may qualify, or that an alarm depends on. */
  readonly judge: (state: State, value: number, time: number) => void
  /** Set inside a key, if a result that qualifies is emitted and changes nothing else. */
  readonly emitKeyed: KeyedOutlet['emit'] | undefined
  /** Sees to it that events leave. */
  readonly watch: (state: State) => void
}

/**
 * The short way of an event through `threshold`, for a plain window with a fixed bound. It works on
 * the rows of totals.ts, and leaves what is rare, such as a ring that must grow, to the window. In a
 * plain window the ring begins at row 1, a row has one slot, and a row's time is its cell 0.
 */
export class PlainThreshold extends Forwarder<State, ThresholdForm> {
  private readonly of: Test | undefined
  private readonly value: Column['value']
  private readonly budget: Budget
  private readonly ms: number
  private readonly cells: number
  /** The column's cell. A count has none, which is written 0. */
  private readonly cell: number
  private readonly side: number
  private readonly isMean: boolean
  private readonly hasOrder: boolean
  private readonly tiesLeaveFirst: boolean
  private readonly sign: number
  private readonly bound: number

  constructor(
    general: Machine<State, ThresholdForm>,
    private readonly port: Port,
    private readonly parts: PlainParts,
  ) {
    super(general)
    const { of, window, tiesLeaveFirst, level } = parts
    const column = window.layout.columns[0]!
    this.of = of
    this.value = column.value
    this.budget = port.budget
    this.ms = window.over.ms
    this.cells = window.layout.cells
    this.cell = column.kind === 'count' ? 0 : column.cell
    this.side = sideOf(column)
    this.isMean = column.kind === 'avg'
    this.hasOrder = window.layout.hasOrder
    this.tiesLeaveFirst = tiesLeaveFirst
    this.sign = level.sign
    this.bound = level.bound
  }

  override onEvent(state: State, event: unknown, time: number): void {
    const { of, value, ms, cells, cell, side } = this
    if (of !== undefined && !fits(of, event)) return
    const part = (value === undefined ? 0 : value(event)) as number
    if (!Number.isFinite(part)) return this.refuse(state, event, part)

    const { numbers, values, room } = state
    let { head, size, older } = state
    let oldest = numbers[0]!
    while (size > 0 && (oldest + ms < time || (oldest + ms === time && this.tiesLeaveFirst))) {
      if (older === 0) older = this.turnOver(numbers, head, size, room)
      values[head + 1] = undefined
      head = (head + 1) & (room - 1)
      oldest = numbers[(head + 1) * cells]!
      older--
      size--
    }
    if (size < state.size) {
      this.budget.release(state.unit, state.size - size)
      numbers[0] = oldest
      state.head = head
      state.older = older
      state.size = state.count = size
    }

    const order = this.hasOrder === true ? this.parts.deadlines.nextOrder() : 0
    if (size === room || size * 8 <= room) {
      if (!this.addToWindow(state, event, part, time, order)) return
    } else {
      if (this.budget.hold(state.unit, event) === false) return
      const row = ((head + size) & (room - 1)) + 1
      numbers[row * cells] = time
      if (this.hasOrder === true) numbers[row * cells + 1] = order
      if (cell > 0) {
        numbers[row * cells + cell] = part
        numbers[cell] = size === older ? part : join(side, numbers[cell]!, part)
      }
      values[row] = event
      state.size = state.count = size + 1
    }

    if (state.fillingSince !== undefined) return
    const result = this.resultOf(state)
    if (state.life !== undefined || (this.sign > 0 ? result >= this.bound : result <= this.bound)) {
      this.judge(state, event, result, time)
    } else if (state.timer === undefined) this.parts.watch(state)
  }

  private judge(state: State, last: unknown, value: number, time: number): void {
    const { parts } = this
    const { emitKeyed } = parts
    if (emitKeyed === undefined || value === this.bound) return parts.judge(state, value, time)
    const unit = state.unit as KeyRecord
    emitKeyed(unit, {
      events: { first: state.values[state.head + 1], last },
      start: state.numbers[0]!,
      end: time,
      time,
      detectedAt: this.port.present.now,
      state: 'raised',
      value,
      key: unit.key,
    })
    if (state.timer === undefined) parts.watch(state)
  }

  /** The result of a window that is not empty. */
  private resultOf({ numbers, size, older, head }: State): number {
    const { cell } = this
    if (cell === 0) return size
    let total = numbers[older === 0 ? cell : (head + 1) * this.cells + cell]!
    if (older !== 0 && older !== size) total = join(this.side, total, numbers[cell]!)
    return this.isMean === true ? total / size : total
  }

  /** Makes all events the older part, and gives their number. */
  private turnOver(numbers: number[], head: number, size: number, room: number): number {
    const { cells, cell, side } = this
    let total = numbers[(((head + size - 1) & (room - 1)) + 1) * cells + cell]!
    for (let index = size - 2; cell > 0 && index >= 0; index--) {
      const at = (((head + index) & (room - 1)) + 1) * cells + cell
      numbers[at] = total = join(side, numbers[at]!, total)
    }
    return size
  }

  /** Adds an event to a ring that is full, or mostly empty. */
  private addToWindow(
    state: State,
    event: unknown,
    part: number,
    time: number,
    order: number,
  ): boolean {
    const { window } = this.parts
    shrink(window.layout, state)
    window.parts[0] = part
    return window.add(state, event, time, order)
  }

  private refuse(state: State, event: unknown, part: unknown): void {
    const { window } = this.parts
    window.refuse(state, event, window.layout.columns[0]!, part)
  }
}
