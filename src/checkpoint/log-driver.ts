import { createClock, Wall } from '../engine/clock.js'
import type { Description } from '../engine/description.js'
import type { CepError } from '../engine/errors.js'
import type { Stamp } from '../engine/match.js'
import { type Host, Run } from '../engine/run.js'
import { Checkpointer, type Progress } from './checkpointer.js'
import { type Stored, unusable } from './format.js'
import { MatchIds, withId } from './match-ids.js'
import type { Signature } from './outline.js'
import type { Running } from './snapshot.js'

/** The last entry of a log that was handled, and when it was stored. */
export type LogPosition = [sequence: number, storedAt: number]

export interface LogHost extends Pick<Host, 'onSetAside'> {
  /** Names the checkpoint's store, for messages. */
  readonly place: string
  /** Takes each output, which already has its id. */
  emit(output: unknown, stamp: Stamp, id: string): void
  onUnsavable(this: void, error: CepError): void
}

/**
 * Runs a rule on a log: numbered entries, each with the time at which it was stored. That time is
 * the rule's only wall clock, so reading the log again gives the same outputs with the same ids.
 */
export class LogDriver {
  sequence = 0
  storedAt = -Infinity
  readonly running: Running
  readonly checkpointer: Checkpointer
  readonly #place: string

  constructor(rule: Description, signature: Signature, host: LogHost) {
    const { place, onSetAside, onUnsavable } = host
    this.#place = place
    const ids = new MatchIds(signature)
    const wall = new Wall(() => this.storedAt)
    this.checkpointer = new Checkpointer(rule, signature, place, () => this.running, onUnsavable)
    const run: Run = new Run(rule, {
      emit(value, stamp): void {
        const id = ids.next(stamp, run)
        host.emit(withId(value, stamp, id), stamp, id)
      },
      onSetAside,
      onChange: this.checkpointer.onChange,
    })
    this.running = { run, clock: createClock(run, wall), wall, ids }
  }

  get position(): LogPosition {
    return [this.sequence, this.storedAt]
  }

  load(stored: Stored): Progress {
    const progress = this.checkpointer.load(stored)
    // A checkpoint from a live source has no position, and goes on with the first entry.
    const position = progress.position ?? [0, this.running.wall.reached]
    if (!Array.isArray(position) || typeof position[1] !== 'number') {
      throw unusable(this.#place, 'has the position of another source', 'Read that source')
    }
    ;[this.sequence, this.storedAt] = position as LogPosition
    return progress
  }

  /** Moves on to the next entry. Then call `receive` if it holds an event, or `tick` if it marks the time. */
  moveTo(sequence: number, storedAt: number): void {
    const isFirst = this.sequence === 0
    this.sequence = sequence
    // Whoever stamps the entries may have a clock that steps back.
    if (storedAt > this.storedAt) this.storedAt = storedAt
    if (isFirst) this.running.clock.start()
  }

  receive(event: unknown): void {
    this.running.run.received++
    this.running.clock.receive(event)
  }

  tick(): void {
    this.running.clock.catchUp()
  }

  /** The entry says that the link to the source is up, or down. */
  link(isUp: boolean): void {
    this.running.clock.link?.(isUp)
  }

  /** The time from which a tick would have work to do. Whoever writes the log should then add one. */
  wakeAt(): number {
    return this.running.clock.wakeAt()
  }

  close(): void {
    this.running.run.stop()
  }
}
