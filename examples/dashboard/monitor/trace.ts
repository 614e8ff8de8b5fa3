import type { Period, Point } from './feed.js'

const MOST_POINTS = 30_000
/** Old points go in batches, which keeps adding one cheap. */
const BATCH = 2000

/** The latest events, for the charts. */
export class Trace {
  readonly #points: Point[] = []
  /** Whether older points have been let go. */
  isTrimmed = false

  /** Keeps a copy, because a journal holds the story of an event for as long as the event lives. */
  add({ time, value, key, label }: Point): void {
    if (this.#points.push({ time, value, key, label }) <= MOST_POINTS) return
    this.#points.splice(0, BATCH)
    this.isTrimmed = true
  }

  get period(): Period | undefined {
    const [first] = this.#points
    return first && { from: first.time, to: this.#points.at(-1)!.time }
  }

  during({ from, to }: Period): Point[] {
    return this.#points.filter(({ time }) => time >= from && time <= to)
  }
}
