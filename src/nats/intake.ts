import { turns } from './turns.js'

/** A server drops a client for which 64 MB wait, and every answer to a request waits behind them. */
const WORKER_BYTES = 4 * 2 ** 20
const PULL_BYTES = 2 ** 20

/** Shares among a worker's partitions what may be on its way to the worker at one time. */
export class Intake {
  readers = 0
  /** For the messages that are larger than a share, which are pulled one after another. */
  readonly inTurn = turns()

  /** `batch` is the most messages of one pull. */
  constructor(readonly batch: number) {}

  /** The most bytes of one pull. */
  get bytes(): number {
    return Math.min(PULL_BYTES, Math.floor(WORKER_BYTES / this.readers))
  }
}
