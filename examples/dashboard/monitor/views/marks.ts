import { colour } from '../../shared/theme.js'
import type { Entry } from '../alarm-log.js'
import type { Board } from '../board.js'
import { eventsOf, limitsOf, type Point } from '../feed.js'
import type { Surface } from './plot.js'

export const tintsOf = ({ feed }: Board): string[] => feed.rules.map((_, i) => colour(`tint-${i}`))

/** Shades the window of each match. Those of one rule are one shape, so overlaps don't darken. */
export function shadeWindows({ pen, x, height }: Surface, board: Board): void {
  const { entries, selected } = board.log
  const shade = (some: Entry[], tint: string, alpha: number): void => {
    pen.beginPath()
    for (const { match } of some) {
      pen.rect(x(match.start), 0, Math.max(x(match.end) - x(match.start), 1), height)
    }
    pen.fillStyle = tint
    pen.globalAlpha = alpha
    pen.fill()
  }
  for (const [rule, tint] of tintsOf(board).entries()) {
    shade(
      entries.filter((entry) => entry.rule === rule),
      tint,
      selected ? 0.035 : 0.09,
    )
    if (selected?.rule === rule) shade([selected], tint, 0.17)
  }
}

export function drawLevels({ pen, y, width }: Surface, board: Board): void {
  pen.setLineDash([5, 4])
  pen.lineWidth = 1
  for (const [rule, value] of levelsOf(board)) {
    pen.strokeStyle = colour(`tint-${rule}`)
    pen.beginPath()
    pen.moveTo(0, y(value))
    pen.lineTo(width, y(value))
    pen.stroke()
  }
}

export function levelsOf({ feed, limits }: Board): [rule: number, value: number][] {
  return feed.rules.flatMap((rule, index) =>
    limitsOf(rule).flatMap(({ isLevel }, place): [number, number][] =>
      isLevel ? [[index, limits[index]!.value[place]!]] : [],
    ),
  )
}

/** Colours the events that each match names, or rings all those behind the selected one. */
export function markEvents({ pen, x, y }: Surface, board: Board): void {
  const { entries, selected } = board.log
  const tints = tintsOf(board)
  let previous = { x: NaN, y: NaN }
  const dot = ({ time, value }: Point, radius: number): void => {
    const at = { x: x(time), y: y(value) }
    // A fast feed puts thousands of events on the same few pixels.
    if (Math.hypot(at.x - previous.x, at.y - previous.y) < 1) return
    previous = at
    pen.beginPath()
    pen.arc(at.x, at.y, radius, 0, 2 * Math.PI)
    pen.fill()
    pen.stroke()
  }
  pen.strokeStyle = colour(selected ? 'ink' : 'card')
  pen.lineWidth = selected ? 1.5 : 1
  for (const { rule, match } of selected ? [selected] : entries) {
    pen.fillStyle = tints[rule]!
    for (const point of selected ? board.highlighted : eventsOf(match))
      dot(point, selected ? 5.5 : 4)
  }
}
