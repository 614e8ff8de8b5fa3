const MOST_WARNINGS = 10
const QUIET_MS = 2000

/** Counts what was read and skipped, and reports on stderr so that stdout holds only alarms. */
export class Progress {
  #used = 0
  #skipped = 0
  #lastWarning = 'It has no rows.'
  #reportedAt = performance.now()

  count(): void {
    this.#used++
    this.#tick()
  }

  /** A row that gave no reading. */
  skip(error: Error): void {
    if (++this.#skipped <= MOST_WARNINGS) {
      this.#lastWarning = error.message
      console.error(`Skipped: ${error.message}`)
    } else if (this.#skipped === MOST_WARNINGS + 1) console.error('Further skips are only counted.')
    this.#tick()
  }

  /** A reading that was counted, but whose time the rule could not use. */
  setAside(error: Error): void {
    this.#used--
    this.skip(error)
  }

  /** Why the alarms can't be trusted, if they don't rest on most of the file. */
  doubt(): string | undefined {
    return this.#used > this.#skipped ? undefined : this.#lastWarning
  }

  summary(alarms: number): string {
    return `Readings: ${this.#used}. Skipped: ${this.#skipped}. Alarms: ${alarms}.`
  }

  #tick(): void {
    const rows = this.#used + this.#skipped
    if (rows % 10_000 !== 0 || performance.now() - this.#reportedAt < QUIET_MS) return
    this.#reportedAt = performance.now()
    console.error(`${rows} rows so far`)
  }
}
