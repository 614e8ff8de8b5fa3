import type { Finding } from './feed.js'
import type { Reason } from './reasons.js'

const MOST_ENTRIES = 200

/** One alarm, from its raising to its end. It is plain data, so it can be kept across a reload. */
export interface Entry {
  /** The place of its rule in the feed. */
  readonly rule: number
  readonly match: Finding
  readonly summary: string
  reasons: readonly Reason[]
  /** `'matched'` is for a rule that never clears, and `'dropped'` for one swapped while it was raised. */
  state: 'matched' | 'raised' | 'cleared' | 'dropped'
  endedAt?: number
}

/** The latest alarms, oldest first. */
export class AlarmLog {
  readonly entries: Entry[] = []
  selected: Entry | undefined
  /** How many there have been, those no longer listed included. */
  total = 0

  add(entry: Entry): void {
    this.total++
    if (this.entries.push(entry) <= MOST_ENTRIES) return
    const spare = this.entries.slice(0, -1).filter((other) => other !== this.selected)
    const oldest = spare.find(({ state }) => state !== 'raised') ?? spare[0]!
    this.entries.splice(this.entries.indexOf(oldest), 1)
  }

  clear(rule: number, match: Finding, reasons: readonly Reason[]): void {
    const entry = this.raised(rule).find((other) => other.match.key === match.key)
    if (!entry) return
    entry.state = 'cleared'
    entry.endedAt = match.time
    entry.reasons = [...entry.reasons, ...reasons.slice(-1)]
  }

  /** Ends the alarms of a rule that was swapped, which can no longer clear them. */
  drop(rule: number, time: number): void {
    for (const entry of this.raised(rule)) {
      entry.state = 'dropped'
      entry.endedAt = time
    }
  }

  raised(rule: number): Entry[] {
    return this.entries.filter((entry) => entry.rule === rule && entry.state === 'raised')
  }
}
