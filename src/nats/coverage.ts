/** Messages of the event stream, `from` and `to` included. */
export interface Span {
  readonly from: number
  readonly to: number
}

/**
 * Tells whether a partition may have missed messages. A consumer skips what has left the stream without
 * a word, just as it skips other partitions' messages, so each skip is held against the stream's start.
 */
export class Coverage {
  /** What was skipped since the last check. */
  #skipped: Span[] = []
  /** The stream's last message at that check. */
  #last = 0

  /** Up to `readTo`, each of the partition's messages has been read, or reported as missed. */
  constructor(public readTo: number) {}

  read(sequence: number): void {
    if (sequence > this.readTo + 1) this.#skipped.push({ from: this.readTo + 1, to: sequence - 1 })
    if (sequence > this.readTo) this.readTo = sequence
  }

  /**
   * Takes the ends of the stream, and returns what has left it unread. `wasDrained` says that the
   * consumer had nothing left to deliver at some moment since the last check.
   */
  check(first: number, last: number, wasDrained: boolean): Span | undefined {
    const unread = [...this.#skipped, { from: this.readTo + 1, to: Infinity }]
    const gone = unread.filter(({ from }) => from < first)
    this.readTo = Math.max(this.readTo, first - 1, wasDrained ? this.#last : 0)
    this.#skipped = []
    this.#last = last
    return gone[0] && { from: gone[0].from, to: Math.min(gone.at(-1)!.to, first - 1) }
  }
}
