import type uPlot from 'uplot'
import { byId } from '../../shared/dom.js'
import { colour } from '../../shared/theme.js'
import type { Board } from '../board.js'
import { entriesInView, tintsOf } from './marks.js'
import { createPlot, type Gutter, layer, oncePerPixel, type Surface, update } from './plot.js'

const LANE = 36
const AXIS = 32

/** A lane for each rule: a match's window, a diamond where it fired, and a bar while it is raised. */
export class MatchChart {
  readonly #plot: uPlot

  constructor(
    private readonly board: Board,
    gutter: Gutter,
  ) {
    const host = byId('lanes')
    host.style.height = `${Math.max(board.feed.rules.length, 1) * LANE + AXIS}px`
    this.#plot = createPlot(host, {
      gutter,
      y: { range: [0, 1] },
      hasTimeAxis: true,
      hasValueAxis: false,
      hooks: { draw: [layer((surface) => drawLanes(surface, board))] },
    })
  }

  render(): void {
    update(this.#plot, this.board.view)
  }

  destroy(): void {
    this.#plot.destroy()
  }
}

function drawLanes({ pen, x, width }: Surface, board: Board): void {
  const { selected } = board.log
  const entries = entriesInView(board)
  const tints = tintsOf(board)
  const [card, ink, well] = ['card', 'ink', 'well'].map(colour)
  const middleOf = (rule: number): number => rule * LANE + 24

  for (const [rule, { name }] of board.feed.rules.entries()) {
    pen.fillStyle = well!
    pen.fillRect(0, rule * LANE, width, LANE - 3)
    pen.fillStyle = ink!
    pen.fillText(name, 6, rule * LANE + 10)
  }
  for (const { rule, start, raised, cleared, state } of entries) {
    pen.fillStyle = tints[rule]!
    pen.globalAlpha = 0.22
    pen.fillRect(x(start), middleOf(rule) - 6, x(raised.time) - x(start), 12)
    pen.globalAlpha = 1
    if (state === 'matched') continue
    const end = x(cleared?.time ?? board.now)
    pen.fillRect(x(raised.time), middleOf(rule) - 2, end - x(raised.time), 4)
  }
  const isFree = oncePerPixel()
  for (const entry of selected ? [...entries, selected] : entries) {
    const [left, top, size] = [
      x(entry.raised.time),
      middleOf(entry.rule),
      entry === selected ? 8 : 6,
    ]
    if (!isFree(left, top) && entry !== selected) continue
    pen.beginPath()
    pen.moveTo(left - size, top)
    pen.lineTo(left, top - size)
    pen.lineTo(left + size, top)
    pen.lineTo(left, top + size)
    pen.closePath()
    pen.fillStyle = tints[entry.rule]!
    pen.strokeStyle = entry === selected ? ink! : card!
    pen.lineWidth = entry === selected ? 1.5 : 1
    pen.fill()
    pen.stroke()
  }
}
