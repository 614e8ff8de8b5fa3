import uPlot from 'uplot'
import { colour } from '../../shared/theme.js'
import type { Period } from '../feed.js'
import { DAY, day, MINUTE, timeOfDay } from '../format.js'

const FONT = '12px system-ui, sans-serif'
const LEAST_GUTTER = 46
const LABEL_MARGIN = 12
const HALF_LABEL = 28

/** The room for the labels of values. Both charts share it, so that their times line up. */
export interface Gutter {
  width: number
}

interface PlotOptions {
  readonly gutter: Gutter
  readonly y: uPlot.Scale
  readonly hasTimeAxis: boolean
  readonly hasValueAxis: boolean
  readonly hooks: uPlot.Hooks.Arrays
}

/** A uPlot over time in UTC, which fills `host` and takes its colours from the style sheet. */
export function createPlot(host: HTMLElement, options: PlotOptions): uPlot {
  const { gutter, y, hasTimeAxis, hasValueAxis, hooks } = options
  const axis: uPlot.Axis = {
    font: FONT,
    stroke: () => colour('muted'),
    grid: { stroke: () => colour('grid'), width: 1 },
    ticks: { show: false },
  }
  return new uPlot(
    {
      width: host.clientWidth,
      height: host.clientHeight,
      ms: 1,
      tzDate: (time) => uPlot.tzDate(new Date(time), 'Etc/UTC'),
      padding: [6, 4, hasTimeAxis ? 0 : 8, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: true, auto: false, range: (_, min, max) => [min, max] }, y },
      axes: [
        { ...axis, space: 80, size: hasTimeAxis ? 26 : 0, values: hasTimeAxis ? ticks : () => [] },
        hasValueAxis
          ? { ...axis, size: (plot, labels) => (gutter.width = widthOf(plot, labels)) }
          : { ...axis, size: () => gutter.width, splits: () => [] },
      ],
      series: [{}, {}],
      hooks,
    },
    [[], []],
    host,
  )
}

function widthOf({ ctx: pen }: uPlot, labels: string[] | null): number {
  pen.save()
  pen.font = FONT
  const widths = (labels ?? []).map((label) => pen.measureText(label).width + LABEL_MARGIN)
  pen.restore()
  return Math.ceil(Math.max(LEAST_GUTTER, ...widths))
}

function ticks(
  plot: uPlot,
  times: number[],
  _axis: number,
  _space: number,
  step: number,
): string[] {
  return times.map((time) => {
    // It would be cut off by the edge.
    if (plot.valToPos(time, 'x') > plot.bbox.width / uPlot.pxRatio - HALF_LABEL) return ''
    return step >= DAY || time % DAY === 0
      ? day(time)
      : timeOfDay(time).slice(0, step < MINUTE ? 8 : 5)
  })
}

/** Draws the plot again. uPlot draws only the axes, and the layers do the rest. */
export function update(plot: uPlot, { from, to }: Period): void {
  const { clientWidth: width, clientHeight: height } = plot.root.parentElement!
  plot.batch(() => {
    if (width !== plot.width || height !== plot.height) plot.setSize({ width, height })
    plot.setData(
      [
        [from, to],
        [null, null],
      ],
      false,
    )
    plot.setScale('x', { min: from, max: to })
    plot.redraw(false, true)
  })
}

/** A canvas in CSS pixels, clipped to the plotting area. */
export interface Surface {
  readonly pen: CanvasRenderingContext2D
  readonly width: number
  readonly height: number
  readonly x: (time: number) => number
  readonly y: (value: number) => number
}

/** Turns a drawing into a hook of uPlot. */
export function layer(draw: (surface: Surface) => void): (plot: uPlot) => void {
  return (plot) => {
    const { ctx: pen, bbox } = plot
    const [width, height] = [bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio]
    pen.save()
    pen.translate(bbox.left, bbox.top)
    pen.scale(uPlot.pxRatio, uPlot.pxRatio)
    pen.beginPath()
    pen.rect(0, 0, width, height)
    pen.clip()
    pen.font = FONT
    pen.textAlign = 'left'
    pen.textBaseline = 'middle'
    draw({ pen, width, height, x: (t) => plot.valToPos(t, 'x'), y: (v) => plot.valToPos(v, 'y') })
    pen.restore()
  }
}

/** Gives a test that passes once for each pixel. A long feed puts thousands of marks on the same few. */
export function oncePerPixel(): (x: number, y: number) => boolean {
  const taken = new Set<string>()
  return (x, y) => taken.size < taken.add(`${Math.round(x)} ${Math.round(y)}`).size
}
