import { TestScheduler } from 'rxjs/testing'
import { refuse } from '../engine/errors.js'

/** More timers than this in a row, with no end given, is taken for a rule that never rests. */
const MOST_TIMERS = 100_000

/** The clock of `asyncScheduler`, moved by hand. */
export interface VirtualTime {
  now(): number
  /** Runs the timers due up to and at `time`. At `Infinity`, runs until none is left. */
  advanceTo(time: number): void
  /** How many host timers are set. */
  timers(): number
}

/** Runs every timer of `scheduler`, but refuses to do so for ever. */
export function runOut(scheduler: TestScheduler, flush: () => void, remedy: string): void {
  for (let count = 0; scheduler.actions.length > 0; count++) {
    if (count > MOST_TIMERS) {
      scheduler.actions.length = 0
      refuse(`The stream is still setting timers after ${MOST_TIMERS} of them. ${remedy}`)
    }
    scheduler.maxFrames = scheduler.actions[0]!.delay
    flush()
  }
}

/** Calls `task` with RxJS's schedulers on virtual time, starting at `from`. */
export function inVirtualTime<T>(from: number, task: (time: VirtualTime) => T): T {
  const scheduler = new TestScheduler(() => {})
  return scheduler.run(({ flush }) => {
    scheduler.frame = from
    try {
      return task({
        now: () => scheduler.frame,
        advanceTo(time): void {
          if (time === Infinity) return runOut(scheduler, flush, 'Pass { until }.')
          scheduler.maxFrames = time
          flush()
          scheduler.frame = time
        },
        timers: () => scheduler.actions.length,
      })
    } finally {
      // `run` flushes on its way out, and a leaked interval would never let it finish.
      scheduler.actions.length = 0
    }
  })
}
