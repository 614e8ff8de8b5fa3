import { asyncScheduler, type Subscription } from 'rxjs'
import { LONGEST_TIMER } from '../engine/duration.js'
import type { CepError } from '../engine/errors.js'
import { attempt, type CheckpointStore, storeFailure } from './store.js'

/** A failed save is tried again no sooner than this, unless events come. */
const RETRY_MS = 1000

/** What a saver needs of the rule that it saves. */
export interface Saved {
  now(): number
  capture(): string
  /** What the last capture had to leave out. It is reported once the rest is safe. */
  omissions(): readonly CepError[]
  /** Has `rest` called as soon as the state is whole. */
  visit(): void
  fail(error: CepError): void
}

/** Decides when to save. One write is under way at a time, and the next has the state of its own start. */
export class Saver {
  #changed = false
  #closed = false
  #dueAt: number
  #writing: Promise<void> | undefined
  #timer: Subscription | undefined

  constructor(
    private readonly store: CheckpointStore,
    private readonly every: number,
    private readonly saved: Saved,
  ) {
    this.#dueAt = saved.now() + every
  }

  /** The state is whole, and may have changed. */
  rest(): void {
    this.#changed = true
    if (this.#writing || this.#closed) return
    // The timer alone would not do: a synchronous source keeps it from firing.
    const wait = this.#dueAt - this.saved.now()
    if (wait > 0) this.#wait(wait)
    else this.#write()
  }

  saveSoon(): void {
    this.#dueAt = -Infinity
    this.saved.visit()
  }

  /** Saves for the last time, if `whole`. A promise means that a write is still under way. */
  close(whole: boolean): Promise<void> | undefined {
    this.#closed = true
    this.#timer?.unsubscribe()
    const last = (): Promise<void> | undefined => {
      if (whole) this.#write()
      return this.#writing
    }
    // The run has stopped, so its state keeps until the earlier write is over.
    return this.#writing ? this.#writing.then(last) : last()
  }

  #write(): void {
    this.#timer?.unsubscribe()
    this.#timer = undefined
    this.#changed = false
    this.#dueAt = Infinity
    this.#writing = attempt(
      () => this.store.save(this.saved.capture()),
      () => {
        const omissions = this.saved.omissions()
        this.#written()
        for (const error of omissions) this.saved.fail(error)
      },
      (cause) => {
        this.#written()
        if (!this.#closed) this.#wait(Math.max(this.every, RETRY_MS))
        this.saved.fail(storeFailure(this.store, 'saved', cause))
      },
    )
  }

  #written(): void {
    this.#writing = undefined
    // Counted from the end of a save, so that a slow one can't crowd out the events.
    if (this.#dueAt === Infinity) this.#dueAt = this.saved.now() + this.every
    if (this.#changed && !this.#closed) this.saved.visit()
  }

  #wait(ms: number): void {
    if (this.#timer || ms === Infinity) return
    this.#timer = asyncScheduler.schedule(() => this.saveSoon(), Math.min(ms, LONGEST_TIMER))
  }
}
