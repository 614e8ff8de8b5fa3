import { align, LONGEST_DASHES, type Marks } from './align.js'
import { type Bead, type Lane, type Picture, tick } from './picture.js'

function marksOf(...beads: readonly (Bead | undefined)[]): Marks {
  return beads.flatMap((bead) => (bead ? [[bead.time, bead.mark] as const] : []))
}

function edgesOf({ windows }: Lane): Marks {
  return windows.flatMap(({ start, end }): Marks => {
    if (end === start) return [[start, '[)']]
    return marksOf({ time: start, mark: '[' }, end === undefined ? end : { time: end, mark: ')' })
  })
}

function fill(character: string): (text: string) => string {
  return (text) => character.repeat(text.length)
}

/** A dash is a millisecond where that fits. Otherwise each time gets a column, named in a ruler. */
function toScale(lines: readonly Marks[]): { lines: readonly Marks[]; ruler?: string } {
  const times = [...new Set(lines.flat().map(([time]) => time))].sort((a, b) => a - b)
  const isNear = (time: number, index: number): boolean =>
    Number.isInteger(time) && time - (times[index - 1] ?? 0) <= LONGEST_DASHES
  if (times.every(isNear)) return { lines }
  const columns = new Map<number, number>()
  let ruler = ''
  for (const time of times) {
    columns.set(time, ruler.length)
    const ties = lines.map((marks) => marks.filter(([at]) => at === time).length)
    ruler += tick(time).padEnd(Math.max(...ties) + 1) + '  '
  }
  const scaled = lines.map((marks): Marks => marks.map(([at, mark]) => [columns.get(at)!, mark]))
  return { lines: scaled, ruler }
}

/** Draws a picture in marble syntax, with a line for each lane of windows and each match. */
export function drawText(picture: Picture): string {
  const { source, lanes, outputs, sourceEnd, outputEnd, until } = picture
  const matches = outputs.filter(({ events }) => events.length > 0)
  const { lines, ruler } = toScale([
    // It draws the other lines out to the end of the run.
    [[until, '-']],
    marksOf(...source, sourceEnd),
    marksOf(...outputs, outputEnd),
    ...lanes.map(edgesOf),
    ...matches.map(({ events }) => marksOf(...events)),
  ])
  const [, sourceLine = '', outputLine = '', ...others] = align(lines)
  const width = Math.max(sourceLine.length, outputLine.length)
  const rows = [
    ...(ruler ? [['time', ruler]] : []),
    ['source', sourceLine],
    ...lanes.map(({ name }, index) => [
      name,
      others[index]!.replace(/(?<=^|\))[^[]+/g, fill(' ')).replace(/(?<=\[)[^)]+/g, fill('=')),
    ]),
    ['output', outputLine],
    ...matches.map(({ mark, note }, index) => {
      const events = others[lanes.length + index]!.replace(/^[- ]+|(?<![- ])[- ]+$/g, fill(' '))
      return [`  ${mark}`, `${events.padEnd(width)}  ${note}`]
    }),
  ]
  const margin = Math.max(...rows.map(([name]) => name!.length)) + 2
  return [
    ...(picture.title === undefined ? [] : [picture.title]),
    ...rows.map(([name, line]) => (name!.padEnd(margin) + line).trimEnd()),
    ...picture.legend,
  ].join('\n')
}
