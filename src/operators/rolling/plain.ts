import type { Stamp } from '../../engine/match.js'
import { fits } from '../../engine/operand.js'
import type { Port } from '../../engine/port.js'
import type { PatternSettings } from '../../engine/settings.js'
import { PlainSteps } from '../statistics/plain.js'
import { type MachineOptions, Rolling, type State } from './machine.js'

/**
 * The short ways through `rolling`, for a plain window that reports each arrival and expiry. The
 * usual case of each is spelt out, as calls would cost as much as the work.
 */
export class PlainRolling extends Rolling {
  private readonly steps: PlainSteps
  private readonly tiesLeaveFirst: boolean

  constructor(port: Port, settings: PatternSettings, options: MachineOptions) {
    super(port, settings, options)
    this.steps = new PlainSteps(this.window, port.budget)
    this.tiesLeaveFirst = !options.over.inclusive
  }

  override onEvent(state: State, event: unknown, time: number): void {
    const { of, steps } = this
    if (of !== undefined && !fits(of, event)) return
    const { numbers, values, room, head, size, older } = state
    const { cells, numeric } = steps
    for (let column = numeric; column !== undefined; column = column.next) {
      const { value } = column
      const part = value!(event)
      if (!Number.isFinite(part)) return void steps.window.refuse(state, event, column.column, part)
      column.part = part as number
    }
    const order = this.expiries.nextOrder()
    if (size === 0 || size === room || numbers[0]! + steps.ms <= time) {
      const isAdded = steps.put(state, event, time, this.tiesLeaveFirst, order)
      return this.follow(state, size, isAdded, time, order)
    }
    if (steps.budget.hold(state.unit, event) === false) return
    const row = ((head + size) & (room - 1)) + 1
    const start = row * cells
    numbers[start] = time
    numbers[start + 1] = order
    for (let column = numeric; column !== undefined; column = column.next) {
      const { cell, part, side } = column
      numbers[start + cell] = part
      if (size === older) numbers[cell] = part
      else if (side === 0) numbers[cell]! += part
      else if (side > 0) numbers[cell] = Math.max(numbers[cell]!, part)
      else numbers[cell] = Math.min(numbers[cell]!, part)
    }
    values[row] = event
    state.size = state.count = size + 1
    this.setExpiry(state, time, order)
    this.report(state, time)
  }

  protected override onExpiry(state: State, time: number): void {
    const before = state.size
    this.steps.ageOut(state, time, true)
    this.cancelExpiries(state, before - state.size)
    this.report(state, time)
  }

  protected override report(state: State, time: number): void {
    const { numbers, values, room, head, size, older } = state
    if (size === 0) return super.report(state, time)
    const { columns, cells } = this.steps
    const oldest = older === 0 ? 0 : (head + 1) * cells
    const hasTwoParts = older !== 0 && older !== size
    const value: Record<string, number> = {}
    for (let which = 0; which < columns.length; which++) {
      const { name, cell, side, isMean } = columns[which]!
      let result = cell === 0 ? size : numbers[oldest + cell]!
      if (cell !== 0 && hasTwoParts) {
        const later = numbers[cell]!
        if (side === 0) result += later
        else result = side > 0 ? Math.max(result, later) : Math.min(result, later)
      }
      if (isMean === true) result /= size
      // V8 is quick at a store that always meets one name, so the first few results have one each.
      if (which === 0) value[name] = result
      else if (which === 1) value[name] = result
      else if (which === 2) value[name] = result
      else value[name] = result
    }
    const { present, out } = this.port
    const events = { first: values[head + 1], last: values[((head + size - 1) & (room - 1)) + 1] }
    const start = numbers[0]!
    const match: Stamp = { events, start, end: time, time, detectedAt: present.now, value }
    out.emit(state.parent, match, match)
  }
}
