import type { Budget } from '../../engine/budget.js'
import type { Deadlines } from '../../engine/deadlines.js'
import { Forwarder } from '../../engine/forwarder.js'
import type { Machine } from '../../engine/machine.js'
import { fits, type Test } from '../../engine/operand.js'
import type { Level } from '../common/level.js'
import { join, type PlainColumn, type PlainSteps } from '../statistics/plain.js'
import type { State, ThresholdForm } from './state.js'

/** What `PlainThreshold` needs of the general machine. */
export interface PlainParts {
  readonly of: Test | undefined
  readonly level: Level
  readonly steps: PlainSteps
  readonly tiesLeaveFirst: boolean
  readonly deadlines: Pick<Deadlines<State>, 'nextOrder'>
  /** Takes a result that may qualify, or that an alarm depends on. */
  readonly judge: (state: State, value: number, time: number) => void
  /** Sees to it that events leave. */
  readonly watch: (state: State) => void
}

/**
 * The short way of an event through `threshold`, for a plain window with a fixed bound. The usual
 * case of `PlainSteps.put` is spelt out for one column, as its calls cost as much as its work.
 */
export class PlainThreshold extends Forwarder<State, ThresholdForm> {
  private readonly of: Test | undefined
  private readonly steps: PlainSteps
  private readonly column: PlainColumn
  private readonly budget: Budget
  private readonly tiesLeaveFirst: boolean
  private readonly sign: number
  private readonly bound: number

  constructor(
    general: Machine<State, ThresholdForm>,
    private readonly parts: PlainParts,
  ) {
    super(general)
    const { of, steps, tiesLeaveFirst, level } = parts
    this.of = of
    this.steps = steps
    this.column = steps.columns[0]!
    this.budget = steps.budget
    this.tiesLeaveFirst = tiesLeaveFirst
    this.sign = level.sign
    this.bound = level.bound
  }

  override onEvent(state: State, event: unknown, time: number): void {
    const { of, steps, column } = this
    if (of !== undefined && !fits(of, event)) return
    const { value, cell, side } = column
    const part = (value === undefined ? 0 : value(event)) as number
    if (!Number.isFinite(part)) return void steps.window.refuse(state, event, column.column, part)

    const { ms, cells } = steps
    const { numbers, values, room } = state
    let { head, size, older } = state
    let oldest = numbers[0]!
    while (older > 0 && (oldest + ms < time || (oldest + ms === time && this.tiesLeaveFirst))) {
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

    const order = steps.hasOrder === true ? this.parts.deadlines.nextOrder() : 0
    if (size === room || size * 8 <= room || oldest + ms <= time) {
      column.part = part
      if (!steps.put(state, event, time, this.tiesLeaveFirst, order)) return
    } else {
      if (this.budget.hold(state.unit, event) === false) return
      const row = ((head + size) & (room - 1)) + 1
      numbers[row * cells] = time
      if (steps.hasOrder === true) numbers[row * cells + 1] = order
      if (cell > 0) {
        numbers[row * cells + cell] = part
        numbers[cell] = size === older ? part : join(side, numbers[cell]!, part)
      }
      values[row] = event
      state.size = state.count = size + 1
    }

    if (state.fillingSince !== undefined) return
    const result = column.resultOf(state)
    if (state.life !== undefined || (this.sign > 0 ? result >= this.bound : result <= this.bound)) {
      this.parts.judge(state, result, time)
    } else if (state.timer === undefined) this.parts.watch(state)
  }
}
