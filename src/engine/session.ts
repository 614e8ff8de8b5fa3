import { asyncScheduler, Observable, type Subscriber, type Subscription } from 'rxjs'
import { type Clock, processingClock, Wall } from './clock.js'
import type { Description } from './description.js'
import { LONGEST_TIMER } from './duration.js'
import { nesting } from './hosted.js'
import type { Stamp } from './match.js'
import { Run } from './run.js'

/** Host timers may fire this much early, which is not the system clock stepping back. */
const TIMER_SLACK = 4

/**
 * Joins one run to RxJS: its source, its subscriber and its one host timer. All work is done in
 * steps, one at a time, so what a subscriber feeds back waits its turn.
 */
export class Session {
  readonly wall: Wall = new Wall(() => asyncScheduler.now())
  readonly run: Run
  readonly clock: Clock
  /** Called whenever the work is done and the state is whole. */
  onRest: (() => void) | undefined
  readonly #subscriber: Subscriber<never>
  #waiting: (() => void)[] = []
  #busy = false
  #ended = false
  #alarm: Subscription | undefined
  #alarmAt = Infinity

  constructor(
    description: Description,
    subscriber: Subscriber<never>,
    emit: (value: unknown, stamp: Stamp) => void,
  ) {
    this.#subscriber = subscriber
    const step = (task: () => void): void => this.#stepNow(task)
    const run = (this.run = new Run(description, { emit, step }))
    this.clock = (description.clock ?? processingClock)(run, this.wall)
    subscriber.add(() => {
      run.stopped = true
      this.#alarm?.unsubscribe()
      for (const cleanup of run.cleanups) cleanup()
    })
  }

  /** Whether the state is whole: no step is under way, and none has failed. */
  get resting(): boolean {
    return !this.#busy
  }

  listen(source: Observable<unknown>): void {
    const { clock, run } = this
    const subscriber = this.#subscriber
    const receive = (event: unknown): void => {
      run.received++
      clock.receive(event)
    }
    this.step(() => clock.start(), undefined)
    if (subscriber.closed) return
    // The link is made first, so that a synchronous source stops when the subscriber does.
    const fed = new Observable((input) => {
      subscriber.add(input)
      source.subscribe(input)
    })
    const outer = nesting.onWallTime
    nesting.onWallTime = !run.description.clock
    fed.subscribe({
      next: (event) => this.step(receive, event),
      error: (error: unknown) => this.#stepNow(() => subscriber.error(error)),
      complete: () =>
        this.step(() => {
          clock.end()
          this.#ended = true
        }, undefined),
    })
    nesting.onWallTime = outer
  }

  step<T>(task: (input: T) => void, input: T): void {
    const { run } = this
    if (run.stopped) return
    if (this.#busy) return this.#defer(task, input)
    this.#busy = true
    try {
      task(input)
      do {
        while (this.#waiting.length > 0) {
          for (const next of this.#waiting.splice(0)) if (!run.stopped) next()
        }
        if (run.stopped) return
        this.onRest?.()
      } while (this.#waiting.length > 0)
      this.#busy = false
      if (this.#ended && run.unfinished === 0) this.#subscriber.complete()
      else this.#setAlarm(this.clock.wakeAt())
    } catch (error) {
      this.#subscriber.error(error)
    }
  }

  #defer<T>(task: (input: T) => void, input: T): void {
    this.#waiting.push(() => task(input))
  }

  /** A step at the present wall time, after whatever is overdue. */
  #stepNow(task?: () => void): void {
    this.step(() => {
      this.clock.catchUp()
      task?.()
    }, undefined)
  }

  #setAlarm(at: number): void {
    // An alarm that is too early is left: waking for nothing is cheaper than resetting per event.
    if (at === Infinity ? !this.#alarm : at >= this.#alarmAt) return
    this.#alarm?.unsubscribe()
    this.#alarm = undefined
    this.#alarmAt = at
    if (at === Infinity || this.run.stopped) return
    const { wall } = this
    const now = wall.now()
    const wait = Math.min(Math.max(Math.ceil(at - now), 0), LONGEST_TIMER)
    this.#alarm = asyncScheduler.schedule(() => {
      this.#setAlarm(Infinity)
      if (wall.now() < now + wait - TIMER_SLACK) wall.reached = now + wait
      this.#stepNow()
    }, wait)
  }
}
