import { VirtualTimeScheduler } from 'rxjs'
import { TestScheduler } from 'rxjs/testing'
import { refuse } from '../engine/errors.js'

/** More timers than this in a row, with no end given, is taken for a rule that never rests. */
const MOST_TIMERS = 100_000

/** The clock of `asyncScheduler`, moved by hand. */
export interface VirtualTime {
  now(): number
  /** Runs the timers due up to and at `time`. At `Infinity`, runs until none is left. */
  advanceTo(time: number): void
  /** Runs timers until `isDone`, or until none is left. */
  advanceUntil(isDone: () => boolean, remedy: string): void
  /** How many host timers are set. */
  timers(): number
}

/** Runs every timer of `scheduler`, but refuses to do so for ever. */
export function runOut(scheduler: TestScheduler, remedy: string, isDone = () => false): void {
  for (let count = 0; scheduler.actions.length > 0 && !isDone(); count++) {
    if (count > MOST_TIMERS) {
      scheduler.actions.length = 0
      refuse(`The stream is still setting timers after ${MOST_TIMERS} of them. ${remedy}`)
    }
    runTo(scheduler, scheduler.actions[0]!.delay)
  }
}

function runTo(scheduler: TestScheduler, time: number): void {
  scheduler.maxFrames = time
  // TestScheduler's own flush would also check expectations, before they are due.
  VirtualTimeScheduler.prototype.flush.call(scheduler)
  scheduler.frame = time
}

/** Calls `task` with RxJS's schedulers on virtual time, starting at `from`. */
export function inVirtualTime<T>(from: number, task: (time: VirtualTime) => T): T {
  const scheduler = new TestScheduler(() => {})
  return scheduler.run(() => {
    scheduler.frame = from
    try {
      return task({
        now: () => scheduler.frame,
        advanceTo: (time) =>
          time < Infinity ? runTo(scheduler, time) : runOut(scheduler, 'Pass { until }.'),
        advanceUntil: (isDone, remedy) => runOut(scheduler, remedy, isDone),
        timers: () => scheduler.actions.length,
      })
    } finally {
      // `run` flushes on its way out, and a leaked interval would never let it finish.
      scheduler.actions.length = 0
    }
  })
}
