import uPlot from 'uplot'
import { byId, h } from '../../shared/dom.js'
import { colour } from '../../shared/theme.js'
import type { Board } from '../board.js'
import { drawLevels, levelsOf, markEvents, shadeWindows } from './marks.js'
import { createPlot, layer, update } from './plot.js'

const MOST_LINES = 5

/** The events themselves: dots, or a line for each of the first few sensors. */
export class EventChart {
  readonly #plot: uPlot
  #keys: string[] = []
  #legend: string | undefined

  constructor(private readonly board: Board) {
    const dot = (): string => colour('dot')
    const dots = { paths: () => null, points: { show: true, size: 5, width: 0, fill: dot } }
    const lines = Array.from({ length: MOST_LINES }, (_, index) => ({
      stroke: () => colour(`line-${index}`),
      width: 1.25,
      spanGaps: true,
      points: { show: false },
    }))
    this.#plot = createPlot(byId('chart'), {
      series: board.feed.drawAs === 'dots' ? [dots] : lines,
      y: { range: (_, min, max) => this.#range(min, max) },
      hasTimeAxis: false,
      hasValueAxis: true,
      hooks: {
        drawAxes: [layer((surface) => shadeWindows(surface, board))],
        draw: [drawLevels, markEvents].map((draw) => layer((surface) => draw(surface, board))),
      },
    })
  }

  render(): void {
    const { feed, trace, view, log } = this.board
    const points = trace.during(view)
    const times = points.map(({ time }) => time)
    if (feed.drawAs === 'dots') {
      this.#showLegend([])
      return update(this.#plot, [times, points.map(({ value }) => value)], view)
    }
    // Lines keep their colours, and the selected alarm's sensor always has one.
    const all = [...new Set([...this.#keys, ...points.map(({ key }) => key)])]
    this.#keys = all.slice(0, MOST_LINES)
    const wanted = log.selected?.match.key
    if (wanted !== undefined && all.indexOf(wanted) >= MOST_LINES) this.#keys.splice(-1, 1, wanted)
    const values = Array.from({ length: MOST_LINES }, (_, line) =>
      points.map(({ key, value }) => (key === this.#keys[line] ? value : null)),
    )
    this.#showLegend(
      all.length > MOST_LINES
        ? [...this.#keys, `${all.length - MOST_LINES} more, not drawn`]
        : this.#keys,
    )
    update(this.#plot, [times, ...values], view)
  }

  destroy(): void {
    this.#plot.destroy()
  }

  #range(min: number | null, max: number | null): uPlot.Range.MinMax {
    const { board } = this
    // Fixed, so that the dots hold still as the week goes by.
    if (board.feed.drawAs === 'dots') return [-1, 7]
    const levels = levelsOf(board).map(([, value]) => value)
    const values = [min, max, ...levels, ...board.highlighted.map(({ value }) => value)].filter(
      (value) => value !== null,
    )
    if (values.length === 0) return [0, 1]
    return uPlot.rangeNum(Math.min(...values), Math.max(...values), 0.1, true)
  }

  #showLegend(names: readonly string[]): void {
    const legend = JSON.stringify(names)
    if (legend === this.#legend) return
    this.#legend = legend
    byId('legend').replaceChildren(
      ...names.map((name, line) => h('li', { class: `line-${line}` }, name)),
    )
  }
}
