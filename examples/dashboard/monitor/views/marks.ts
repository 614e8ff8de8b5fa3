import { colour } from '../../shared/theme.js'
import type { Entry } from '../alarm-log.js'
import type { Board } from '../board.js'
import { limitsOf, type Period } from '../feed.js'
import { oncePerPixel, type Surface } from './plot.js'

export const tintsOf = ({ feed }: Board): string[] => feed.rules.map((_, i) => colour(`tint-${i}`))

export function entriesInView({ log, view, now }: Board): Entry[] {
  return log.entries.filter(({ start, raised, cleared, state }) => {
    const end = state === 'raised' ? now : (cleared ?? raised).time
    return start <= view.to && end >= view.from
  })
}

/** Shades the window of each match, and each outage. Those of one rule are one shape, so overlaps don't darken. */
export function shadeWindows({ pen, x, height }: Surface, board: Board): void {
  const { selected } = board.log
  const entries = entriesInView(board)
  const windowOf = ({ start, raised }: Entry): Period => ({ from: start, to: raised.time })
  const shade = (periods: Period[], tint: string, alpha: number): void => {
    pen.beginPath()
    for (const { from, to } of periods) pen.rect(x(from), 0, Math.max(x(to) - x(from), 1), height)
    pen.fillStyle = tint
    pen.globalAlpha = alpha
    pen.fill()
  }
  for (const [rule, tint] of tintsOf(board).entries()) {
    const own = entries.filter((entry) => entry.rule === rule)
    shade(own.map(windowOf), tint, selected ? 0.035 : 0.09)
    if (selected?.rule === rule) shade([windowOf(selected)], tint, 0.17)
  }
  shade(board.outagesIn(board.view), colour('dot'), 0.25)
}

/** A limit on the chart's axis, and the part of the view in which it was in force. */
interface Level extends Period {
  readonly rule: number
  readonly value: number
}

export function levelsOf({ feed, limitValues, pastLimits, view }: Board): Level[] {
  return feed.rules.flatMap((definition, rule) => {
    const history = [...pastLimits[rule]!, { until: Infinity, limits: limitValues[rule]! }]
    return history.flatMap(({ until, limits }, turn) => {
      const from = Math.max(history[turn - 1]?.until ?? -Infinity, view.from)
      const to = Math.min(until, view.to)
      return limitsOf(definition).flatMap(({ isLevel }, place) =>
        isLevel && from < to ? [{ rule, value: limits[place]!, from, to }] : [],
      )
    })
  })
}

export function drawLevels({ pen, x, y }: Surface, board: Board): void {
  pen.setLineDash([5, 4])
  pen.lineWidth = 1
  for (const { rule, value, from, to } of levelsOf(board)) {
    pen.strokeStyle = colour(`tint-${rule}`)
    pen.beginPath()
    pen.moveTo(x(from), y(value))
    pen.lineTo(x(to), y(value))
    pen.stroke()
  }
}

/** Colours the events that each match names, or rings all those behind the selected one. */
export function markEvents({ pen, x, y }: Surface, board: Board): void {
  const { selected } = board.log
  const tints = tintsOf(board)
  const isFree = oncePerPixel()
  pen.strokeStyle = colour(selected ? 'ink' : 'card')
  pen.lineWidth = selected ? 1.5 : 1
  for (const { rule, operands } of selected ? [selected] : entriesInView(board)) {
    pen.fillStyle = tints[rule]!
    const points = selected ? board.highlighted : operands.flatMap(({ events }) => events)
    for (const { time, value } of points) {
      if (!isFree(x(time), y(value))) continue
      pen.beginPath()
      pen.arc(x(time), y(value), selected ? 5.5 : 4, 0, 2 * Math.PI)
      pen.fill()
      pen.stroke()
    }
  }
}
