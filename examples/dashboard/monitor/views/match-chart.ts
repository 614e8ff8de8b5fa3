import type uPlot from 'uplot'
import { byId } from '../../shared/dom.js'
import { colour } from '../../shared/theme.js'
import type { Board } from '../board.js'
import { tintsOf } from './marks.js'
import { createPlot, layer, type Surface, update } from './plot.js'

const LANE = 36
const AXIS = 32

/** A lane for each rule: a match's window, a diamond where it fired, and a bar while it is raised. */
export class MatchChart {
  readonly #plot: uPlot

  constructor(private readonly board: Board) {
    const host = byId('lanes')
    host.style.height = `${Math.max(board.feed.rules.length, 1) * LANE + AXIS}px`
    this.#plot = createPlot(host, {
      series: [{}],
      y: { range: [0, 1] },
      hasTimeAxis: true,
      hasValueAxis: false,
      hooks: { draw: [layer((surface) => drawLanes(surface, board))] },
    })
  }

  render(): void {
    const { view } = this.board
    update(
      this.#plot,
      [
        [view.from, view.to],
        [null, null],
      ],
      view,
    )
  }

  destroy(): void {
    this.#plot.destroy()
  }
}

function drawLanes({ pen, x, width }: Surface, board: Board): void {
  const { entries, selected } = board.log
  const tints = tintsOf(board)
  const [card, ink, well] = ['card', 'ink', 'well'].map(colour)
  const middleOf = (rule: number): number => rule * LANE + 24

  for (const [rule, { name }] of board.feed.rules.entries()) {
    pen.fillStyle = well!
    pen.fillRect(0, rule * LANE, width, LANE - 3)
    pen.fillStyle = ink!
    pen.fillText(name, 6, rule * LANE + 10)
  }
  for (const { rule, match, state, endedAt = board.now } of entries) {
    pen.fillStyle = tints[rule]!
    pen.globalAlpha = 0.22
    pen.fillRect(x(match.start), middleOf(rule) - 6, x(match.end) - x(match.start), 12)
    pen.globalAlpha = 1
    if (state !== 'matched')
      pen.fillRect(x(match.time), middleOf(rule) - 2, x(endedAt) - x(match.time), 4)
  }
  for (const entry of selected ? [...entries, selected] : entries) {
    const [left, top, size] = [
      x(entry.match.time),
      middleOf(entry.rule),
      entry === selected ? 8 : 6,
    ]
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
