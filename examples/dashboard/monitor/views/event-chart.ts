import uPlot from 'uplot'
import { byId, h } from '../../shared/dom.js'
import { colour } from '../../shared/theme.js'
import type { Board } from '../board.js'
import { type Sample, thin } from '../trace.js'
import { drawLevels, levelsOf, markEvents, shadeWindows } from './marks.js'
import { createPlot, type Gutter, layer, type Surface, update } from './plot.js'

const MOST_LINES = 5
/** Enough for four samples in each column of pixels. */
const MOST_SAMPLES = 4000

/** The events themselves: dots, or a line for each of the first few sensors. */
export class EventChart {
  readonly #plot: uPlot
  #series: (readonly Sample[])[] = []
  #legend: string | undefined

  constructor(
    private readonly board: Board,
    gutter: Gutter,
  ) {
    const drawEvents = (surface: Surface): void =>
      (board.feed.drawAs === 'dots' ? drawDots : drawLines)(surface, this.#series, board)
    this.#plot = createPlot(byId('chart'), {
      gutter,
      y: { range: () => this.#range() },
      hasTimeAxis: false,
      hasValueAxis: true,
      hooks: {
        drawAxes: [layer((surface) => shadeWindows(surface, board))],
        draw: [drawEvents, drawLevels, markEvents].map((draw) =>
          layer((surface) => draw(surface, board)),
        ),
      },
    })
  }

  render(): void {
    const { feed, trace, view, log } = this.board
    const all = trace.keys
    if (feed.drawAs === 'dots') {
      this.#series = all.map((key) => trace.during(key, view))
      this.#showLegend([])
    } else {
      // The selected alarm's sensor always has a line.
      const keys = all.slice(0, MOST_LINES)
      const wanted = log.selected?.match.key
      if (wanted !== undefined && all.indexOf(wanted) >= MOST_LINES) keys.splice(-1, 1, wanted)
      this.#series = keys.map((key) => thin(trace.during(key, view, 1), MOST_SAMPLES))
      const more = all.length - keys.length
      this.#showLegend(more > 0 ? [...keys, `${more} more, not drawn`] : keys)
    }
    update(this.#plot, view)
  }

  destroy(): void {
    this.#plot.destroy()
  }

  #range(): uPlot.Range.MinMax {
    const { board } = this
    // Fixed, so that the dots hold still as the week goes by.
    if (board.feed.drawAs === 'dots') return [-1, 7]
    const values = [this.#series.flat(), levelsOf(board), board.highlighted]
      .flat()
      .map(({ value }) => value)
    if (values.length === 0) return [0, 1]
    const lowest = values.reduce((a, b) => Math.min(a, b))
    const highest = values.reduce((a, b) => Math.max(a, b))
    return uPlot.rangeNum(lowest, highest, 0.1, true)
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

function drawDots({ pen, x, y }: Surface, series: (readonly Sample[])[]): void {
  pen.fillStyle = colour('dot')
  for (const { time, value } of series.flat()) {
    pen.beginPath()
    pen.arc(x(time), y(value), 2.5, 0, 2 * Math.PI)
    pen.fill()
  }
}

/** A line breaks where its sensor was silent, or the page was not listening. A lone reading is a dot. */
function drawLines({ pen, x, y }: Surface, series: (readonly Sample[])[], board: Board): void {
  const longestGap = board.feed.longestGap?.(board.limitValues) ?? Infinity
  const outages = board.outagesIn(board.view)
  const isJoined = (before: Sample | undefined, after: Sample | undefined): boolean =>
    before !== undefined &&
    after !== undefined &&
    after.gap <= longestGap &&
    !outages.some(({ from, to }) => from >= before.time && to <= after.time)
  pen.lineWidth = 1.25
  pen.lineJoin = 'round'
  for (const [line, samples] of series.entries()) {
    pen.strokeStyle = colour(`line-${line}`)
    pen.beginPath()
    for (const [index, sample] of samples.entries()) {
      const [left, top] = [x(sample.time), y(sample.value)]
      if (isJoined(samples[index - 1], sample)) pen.lineTo(left, top)
      else if (isJoined(sample, samples[index + 1])) pen.moveTo(left, top)
      else pen.roundRect(left - 1, top - 1, 2, 2, 1)
    }
    pen.stroke()
  }
}
