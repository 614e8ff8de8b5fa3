import type { Finding, Point } from './feed.js'

/** What a rule said when it raised or cleared an alarm. */
export interface Verdict {
  readonly time: number
  readonly text: string
  /** The rule's limits then. */
  readonly limits: readonly number[]
}

/** One alarm, from its raising to its end. It is plain data, so it can be kept across a reload. */
export interface Entry {
  /** The place of its rule in the feed. */
  readonly rule: number
  /** Its times are on the rule's clock, while all the others here are wall times. */
  readonly match: Finding
  readonly start: number
  readonly operands: readonly { readonly name: string; readonly events: readonly Point[] }[]
  readonly raised: Verdict
  cleared?: Verdict
  /** The highest value of its key so far, if the rule measures values. */
  highest: number | undefined
  /** `'matched'` is for a rule that never clears. */
  state: 'matched' | 'raised' | 'cleared'
  isAcknowledged?: boolean
}

/** A rule's counts, which include the entries that were thinned out. */
export interface Tally {
  total: number
  unacknowledged: number
}

export interface SavedLog {
  readonly entries: Entry[]
  readonly tallies: Tally[]
}

/** The alarms of the whole period, oldest first. Past `capacity`, older ones that have ended are thinned. */
export class AlarmLog {
  entries: Entry[]
  selected: Entry | undefined
  readonly tallies: Tally[]
  /** For each rule, the raised alarm of each key. */
  readonly #standing: Map<unknown, Entry>[]
  #thinAt: number

  constructor(
    rules: number,
    private readonly capacity: number,
    saved?: SavedLog,
  ) {
    this.entries = saved?.entries ?? []
    this.tallies =
      saved?.tallies ?? Array.from({ length: rules }, () => ({ total: 0, unacknowledged: 0 }))
    this.#standing = this.tallies.map(() => new Map())
    this.#thinAt = capacity
    for (const entry of this.entries) this.#noteIfStanding(entry)
  }

  get raisedNow(): number {
    return this.#standing.reduce((sum, { size }) => sum + size, 0)
  }

  /** Of one rule, or of all. */
  count(what: keyof Tally, rule?: number): number {
    const tallies = this.tallies.filter((_, index) => index === (rule ?? index))
    return tallies.reduce((sum, tally) => sum + tally[what], 0)
  }

  isStanding(rule: number, match: Finding): boolean {
    return this.#standing[rule]!.has(match.key)
  }

  add(entry: Entry): void {
    const tally = this.tallies[entry.rule]!
    tally.total++
    tally.unacknowledged++
    this.#noteIfStanding(entry)
    if (this.entries.push(entry) > this.#thinAt) this.#thin()
  }

  measure({ key, value }: Point): void {
    for (const standing of this.#standing) {
      const entry = standing.get(key)
      if (entry?.highest !== undefined) entry.highest = Math.max(entry.highest, value)
    }
  }

  clear(rule: number, match: Finding, verdict: Verdict): void {
    const entry = this.#standing[rule]!.get(match.key)
    if (!entry) return
    entry.state = 'cleared'
    entry.cleared = verdict
    this.#standing[rule]!.delete(match.key)
  }

  acknowledge(entry: Entry): void {
    if (!entry.isAcknowledged) this.tallies[entry.rule]!.unacknowledged--
    entry.isAcknowledged = true
  }

  /** Of one rule, or of all. */
  acknowledgeAll(rule?: number): void {
    for (const [index, tally] of this.tallies.entries()) {
      if (index !== (rule ?? index)) continue
      tally.unacknowledged = 0
      for (const entry of this.entries) if (entry.rule === index) entry.isAcknowledged = true
    }
  }

  save(): SavedLog {
    return { entries: this.entries, tallies: this.tallies }
  }

  #noteIfStanding(entry: Entry): void {
    if (entry.state === 'raised') this.#standing[entry.rule]!.set(entry.match.key, entry)
  }

  /** Keeps the newest quarter, and before it each rule's first alarm in every slice of the period. */
  #thin(): void {
    const { entries, capacity } = this
    const newest = entries.length - capacity / 4
    const from = entries[0]!.raised.time
    const width = (entries[newest]!.raised.time - from + 1) / (capacity / 4 / this.tallies.length)
    const lastSlices: number[] = []
    this.entries = entries.filter((entry, index) => {
      const slice = Math.floor((entry.raised.time - from) / width)
      const isFirst = slice !== lastSlices[entry.rule]
      lastSlices[entry.rule] = slice
      return isFirst || index >= newest || entry.state === 'raised' || entry === this.selected
    })
    this.#thinAt = this.entries.length + capacity / 2
  }
}
