/** What stands at each time on one line of a diagram. */
export type Marks = readonly (readonly [time: number, mark: string])[]

/** Longer gaps are written as a time progression, such as ` 5s `. */
export const LONGEST_DASHES = 40

function progression(ms: number): string {
  return ` ${ms % 60_000 === 0 ? `${ms / 60_000}m` : ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`} `
}

/** Writes lines of marks in marble syntax, so that equal times are in the same column. */
export function align(lines: readonly Marks[]): string[] {
  const cells = lines.map((marks) => {
    const byTime = new Map<number, string[]>()
    for (const [time, mark] of marks) byTime.set(time, [...(byTime.get(time) ?? []), mark])
    return byTime
  })
  const times = [...new Set(lines.flat().map(([time]) => time))].sort((a, b) => a - b)
  const texts = lines.map(() => '')
  let frame = Math.min(0, times[0] ?? 0)
  for (const [index, time] of times.entries()) {
    const gap = Math.max(time - frame, 0)
    const lead = gap > LONGEST_DASHES ? progression(gap) : '-'.repeat(gap)
    const column = cells.map((byTime) => {
      const marks = byTime.get(time) ?? []
      return marks.length > 1 ? `(${marks.join('')})` : (marks[0] ?? '')
    })
    const width = Math.max(...column.map((cell) => Array.from(cell).length))
    // A group takes as many frames as characters, unless something happens before they are over.
    frame = Math.min(time + width, times[index + 1] ?? Infinity)
    const frames = Math.ceil(frame - time)
    for (const [line, cell] of column.entries()) {
      const taken = Array.from(cell).length
      const dashes = Math.max(frames - taken, 0)
      texts[line] += lead + cell + '-'.repeat(dashes) + ' '.repeat(width - taken - dashes)
    }
  }
  return texts.map((text) => text.replace(/(?<=[|#!]\)?)(?:[- ]|[\d.]+(?:ms|s|m))+$/, '').trimEnd())
}
