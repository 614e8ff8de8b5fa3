import { align, type Marks } from './align.js'
import type { Bead, Lane, Picture } from './picture.js'

function marksOf(...beads: readonly (Bead | undefined)[]): Marks {
  return beads.flatMap((bead) => (bead ? [[bead.time, bead.mark] as const] : []))
}

function edgesOf({ windows }: Lane): Marks {
  return windows.flatMap(({ start, end }): Marks => {
    if (end === start) return [[start, '[)']]
    return marksOf({ time: start, mark: '[' }, end === undefined ? end : { time: end, mark: ')' })
  })
}

function blank(text: string): string {
  return ' '.repeat(text.length)
}

const FILLER = String.raw`(?:-| [\d.]+(?:ms|s|m) | )`

/** Draws a picture in marble syntax, with a line for each lane of windows and each match. */
export function drawText(picture: Picture): string {
  const { source, lanes, outputs, sourceEnd, outputEnd, until } = picture
  const explained = outputs.filter(({ events, note }) => events.length > 0 || note)
  const [, sourceLine, outputLine, ...others] = align([
    // It draws the other lines out to the end of the run.
    [[until, '-']],
    marksOf(...source, sourceEnd),
    marksOf(...outputs, outputEnd),
    ...lanes.map(edgesOf),
    ...explained.map(({ events }) => marksOf(...events)),
  ])
  const width = Math.max(Array.from(sourceLine!).length, Array.from(outputLine!).length)
  const windowRows = lanes.map(({ name }, index): [string, string] => [
    name,
    others[index]!.replace(/(?<=^|\))[^[]+/g, blank).replace(/(?<=\[)[^)]+/g, (inside) =>
      '='.repeat(inside.length),
    ),
  ])
  const matchRows = explained.map(({ mark, note }, index): [string, string] => {
    const line = others[lanes.length + index]!.replace(new RegExp(`^${FILLER}+`), blank)
    const events = line.replace(new RegExp(`(?<!${FILLER})${FILLER}+$`), '')
    return [`  ${mark}`, `${events.trimEnd().padEnd(width)}  ${note}`]
  })
  const rows = [['source', sourceLine!], ...windowRows, ['output', outputLine!], ...matchRows]
  const margin = Math.max(...rows.map(([name]) => name!.length)) + 2
  return [
    ...(picture.title === undefined ? [] : [picture.title]),
    ...rows.map(([name, line]) => (name!.padEnd(margin) + line).trimEnd()),
    ...picture.legend,
  ].join('\n')
}
