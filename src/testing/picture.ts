import { formatDuration } from '../observe/format-duration.js'

/** A run, reduced to what a diagram shows. Text and SVG are both drawn from it. */
export interface Picture {
  readonly title: string | undefined
  readonly source: readonly Bead[]
  /** Windows that don't touch share a lane. */
  readonly lanes: readonly Lane[]
  readonly outputs: readonly Result[]
  readonly sourceEnd: Bead | undefined
  readonly outputEnd: Bead | undefined
  /** The last instant that was run. */
  readonly until: number
  readonly legend: readonly string[]
}

/** One character at one time. */
export interface Bead {
  readonly time: number
  readonly mark: string
}

export interface Result extends Bead {
  /** The source's beads behind it. */
  readonly events: readonly Bead[]
  readonly note: string
  /** Set for a step of an alarm that doesn't raise it: pending, cancelled or cleared. */
  readonly isHollow?: boolean
}

export interface Extent {
  readonly start: number
  /** Undefined if it was still open when the run stopped. */
  end: number | undefined
}

export interface Lane {
  readonly name: string
  readonly windows: Extent[]
}

/** Puts each window in the first lane of its name that has room. */
export function toLanes(windows: readonly (Extent & { readonly name: string })[]): Lane[] {
  const byName = new Map<string, Lane[]>()
  for (const window of windows.toSorted((a, b) => a.start - b.start)) {
    const { name, start } = window
    const lanes = byName.get(name) ?? []
    byName.set(name, lanes)
    const free = lanes.find((lane) => (lane.windows.at(-1)!.end ?? Infinity) < start)
    if (free) free.windows.push(window)
    else lanes.push({ name, windows: [window] })
  }
  return [...byName.values()].flat()
}

/** Users' text on one line, with nothing that a terminal or an XML parser would act on. */
export function oneLine(text: string, longest: number): string {
  const characters = Array.from(text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\uFFFE\uFFFF]/gu, ' '))
  return characters.slice(0, longest).join('') + (characters.length > longest ? '…' : '')
}

/** A time as an axis shows it. */
export function tick(time: number): string {
  return time < 1000 ? `${+time.toFixed(3)}` : formatDuration(time).replaceAll(' ', '')
}
