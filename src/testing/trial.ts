import { Observable, type OperatorFunction, Subject, type Subscription } from 'rxjs'
import type { Recording } from './timeline.js'
import { inVirtualTime, type VirtualTime } from './virtual-time.js'

/** What one subscriber was told. */
export interface Listener extends Recording<unknown> {
  readonly subscription: Subscription
}

/** An operator on a source that is fed by hand, on virtual time. */
export class Trial {
  readonly source: Subject<unknown> = new Subject()
  readonly output: Observable<unknown>
  /** Subscriptions to the source: how many were made, and how many are still open. */
  made = 0
  open = 0

  constructor(
    operator: OperatorFunction<unknown, unknown>,
    readonly clock: VirtualTime,
  ) {
    this.output = operator(
      new Observable((subscriber) => {
        this.made++
        this.open++
        subscriber.add(() => this.open--)
        return this.source.subscribe(subscriber)
      }),
    )
  }

  listen(onOutput?: () => void): Listener {
    const recording: Recording<unknown> = { outputs: [] }
    const { clock } = this
    const subscription = this.output.subscribe({
      next(output): void {
        recording.outputs.push([clock.now(), output])
        onOutput?.()
      },
      error: (error: unknown) => (recording.end = { time: clock.now(), failed: true, error }),
      complete: () => (recording.end = { time: clock.now(), failed: false }),
    })
    return Object.assign(recording, { subscription })
  }

  feed(events: readonly (readonly [number, unknown])[]): void {
    for (const [time, event] of events) {
      this.clock.advanceTo(time)
      this.source.next(event)
    }
  }

  /** Lets time pass until the listener is told of an end, or no timer is left to bring one. */
  await(listener: Listener): void {
    this.clock.advanceUntil(() => listener.end !== undefined, 'It should have ended.')
  }
}

export function inTrial<T>(
  operator: OperatorFunction<unknown, unknown>,
  task: (trial: Trial) => T,
): T {
  return inVirtualTime(0, (clock) => task(new Trial(operator, clock)))
}
