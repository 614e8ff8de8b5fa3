import { type Bead, type Picture, tick } from './picture.js'

// Middle tones, so that one file reads on a light page and a dark one with no style sheet.
const INK = '#768090'
const EVENT = '#5b6b84'
const WINDOW = '#3b8fd9'
const FAILURE = '#dc4444'
const MATCHES = ['#c2570c', '#12876f', '#8b5cf6', '#d13b86', '#2f74e0', '#6b8312']

const RADIUS = 11
const SLOT = 2 * RADIUS + 2
const CHARACTER = 7.3
const TIME_WIDTH = 620
const WIDEST_GAP = 240

function escape(text: string | number): string {
  return `${text}`.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

function element(name: string, attributes: Record<string, string | number>, inner = ''): string {
  const list = Object.entries(attributes).map(([key, value]) => ` ${key}="${escape(value)}"`)
  return `<${name}${list.join('')}>${inner}</${name}>`
}

function text(x: number, y: number, content: string, more = {}): string {
  return element('text', { x, y: y + 4, fill: INK, ...more }, escape(content))
}

function path(d: string, stroke: string, more = {}): string {
  return element('path', { d, stroke, fill: 'none', 'stroke-width': 1.5, ...more })
}

function bead(x: number, y: number, mark: string, fill: string, r = RADIUS): string {
  const lettering = { fill: '#fff', 'text-anchor': 'middle', 'font-weight': 'bold' }
  return element('circle', { cx: x, cy: y, r, fill }) + text(x, y, mark, lettering)
}

function ring(x: number, y: number, mark: string, colour: string): string {
  const outline = { fill: 'none', stroke: colour, 'stroke-width': 1.5, 'stroke-dasharray': '3 2' }
  const lettering = { fill: colour, 'text-anchor': 'middle', 'font-weight': 'bold' }
  return element('circle', { cx: x, cy: y, r: RADIUS, ...outline }) + text(x, y, mark, lettering)
}

function widthOf(content: string): number {
  return Math.ceil(content.length * CHARACTER)
}

interface Layout {
  /** The x of each time that something happens at. */
  readonly columns: Map<number, number>
  readonly beads: Map<Bead, number>
  readonly right: number
}

/** Time runs in proportion, and is stretched wherever beads or labels would overlap. */
function layOut(picture: Picture, rows: readonly (readonly Bead[])[], left: number): Layout {
  const edges = picture.lanes.flatMap(({ windows }) => windows.flatMap((w) => [w.start, w.end]))
  const all = [...rows.flat().map(({ time }) => time), ...edges, picture.until]
  const times = [...new Set(all)].filter((time) => time !== undefined).sort((a, b) => a - b)
  const scale = Math.min(SLOT + 6, TIME_WIDTH / (times.at(-1)! - times[0]!))
  const columns = new Map<number, number>()
  const beads = new Map<Bead, number>()
  let x = left + SLOT
  for (const [index, time] of times.entries()) {
    columns.set(time, x)
    const ties = rows.map((row) => row.filter((other) => other.time === time))
    for (const tie of ties) tie.forEach((one, place) => beads.set(one, x + place * SLOT))
    const next = times[index + 1] ?? time
    const forBeads = Math.max(1, ...ties.map((tie) => tie.length)) * SLOT + 6
    const forLabels = (widthOf(tick(time)) + widthOf(tick(next))) / 2 + 6
    x += Math.round(Math.max(Math.min((next - time) * scale || 0, WIDEST_GAP), forBeads, forLabels))
  }
  return { columns, beads, right: x }
}

/** Draws a picture as SVG, with presentation attributes only: no style, script or id. */
export function drawSvg(picture: Picture, description: string): string {
  const { title, source, lanes, outputs, sourceEnd, outputEnd, legend } = picture
  const left = 20 + Math.max(widthOf('source'), ...lanes.map(({ name }) => widthOf(name)))
  const rows = [
    [...source, sourceEnd],
    [...outputs, outputEnd],
  ].map((row) => row.filter((one) => one !== undefined))
  const { columns, beads, right } = layOut(picture, rows, left)
  const lines: string[] = []
  const shapes: string[] = []

  const axis = (name: string, y: number, end: Bead | undefined, rings: Bead[] = []): void => {
    // The line is broken at each ring, or it would strike out the ring's mark.
    const gaps = rings.map((one) => `H${beads.get(one)! - RADIUS}m${2 * RADIUS} 0`).join('')
    lines.push(text(8, y, name), path(`M${left} ${y}${gaps}H${right}m-6 -4l6 4l-6 4`, INK))
    if (!end) return
    const x = beads.get(end)!
    const [d, colour] =
      end.mark === '|' ? ['m0 -11v22', INK] : ['m-7 -7l14 14m0 -14l-14 14', FAILURE]
    shapes.push(path(`M${x} ${y}${d}`, colour, { 'stroke-width': 2.5 }))
  }

  const top = title === undefined ? 12 : 38
  if (title !== undefined) shapes.push(text(8, 14, title, { 'font-weight': 'bold' }))
  let y = top + 26
  axis('source', y, sourceEnd)
  for (const event of source) shapes.push(bead(beads.get(event)!, y, event.mark, EVENT))
  y += 8

  for (const [index, { name, windows }] of lanes.entries()) {
    y += 18
    if (name !== lanes[index - 1]?.name) shapes.push(text(8, y, name))
    for (const { start, end } of windows) {
      const x = columns.get(start)!
      const width = Math.max((end === undefined ? right : columns.get(end)!) - x, 2)
      const look = { fill: WINDOW, 'fill-opacity': 0.3, stroke: WINDOW }
      shapes.push(element('rect', { x, y: y - 6, width, height: 12, rx: 3, ...look }))
    }
  }

  const matches = outputs.filter(({ events }) => events.length > 0)
  const bottom = y + 22 * matches.length + 34
  for (const [index, output] of outputs.entries()) {
    const colour = MATCHES[index % MATCHES.length]!
    const x = beads.get(output)!
    shapes.push((output.isHollow ? ring : bead)(x, bottom, output.mark, colour))
    if (!matches.includes(output)) continue
    y += 22
    const places = output.events.map((event) => beads.get(event)!)
    const thread = `M${Math.min(x, ...places)} ${y}H${Math.max(x, ...places)}M${x} ${y}V${bottom - RADIUS}`
    lines.push(path(thread, colour))
    output.events.forEach(({ mark }, at) => shapes.push(bead(places[at]!, y, mark, colour, 9)))
    if (output.note) shapes.push(text(right + 8, y, `${output.mark}: ${output.note}`))
  }
  axis(
    'output',
    bottom,
    outputEnd,
    outputs.filter(({ isHollow }) => isHollow),
  )

  const grid = [...columns].map(
    ([time, x]) =>
      path(`M${x} ${top + 9}V${bottom}`, INK, { 'stroke-width': 1, 'stroke-opacity': 0.2 }) +
      text(x, top, tick(time), { 'text-anchor': 'middle', 'font-size': 11 }),
  )
  const footer = legend.map((line, index) => text(8, bottom + 30 + 18 * index, line))
  const width = Math.max(
    right + 8,
    ...matches.map(({ note }) => (note ? right + 16 + widthOf(`1: ${note}`) : 0)),
    ...[title ?? '', ...legend].map((line) => widthOf(line) + 16),
  )
  const height = bottom + 22 + 18 * legend.length
  return element(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: 'img',
      'font-family': 'ui-monospace, Menlo, Consolas, monospace',
      'font-size': 12,
    },
    [
      element('title', {}, escape(title ?? 'Marble diagram')),
      element('desc', {}, escape(description)),
      ...grid,
      ...lines,
      ...shapes,
      ...footer,
    ].join('\n'),
  )
}
