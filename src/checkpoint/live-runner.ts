import {
  defer,
  EMPTY,
  filter,
  map,
  Observable,
  of,
  repeat,
  type Subscriber,
  switchMap,
  take,
  takeUntil,
  tap,
} from 'rxjs'
import type { Description } from '../engine/description.js'
import type { Run } from '../engine/run.js'
import { Session } from '../engine/session.js'
import type { Positioned, Resumable } from '../sources/positioned.js'
import { Checkpointer, type Sent } from './checkpointer.js'
import type { Stored } from './format.js'
import { whileResuming } from './log.js'
import { MatchIds, withId } from './match-ids.js'
import type { Signature } from './outline.js'
import type { Runner, RunnerHost } from './runner.js'

/** Runs a rule on the host's clock, from an Observable or a resumable source. */
export class LiveRunner implements Runner {
  readonly checkpointer: Checkpointer
  position: unknown
  readonly #session: Session

  constructor(
    rule: Description,
    signature: Signature,
    private readonly source: Observable<unknown> | Resumable<unknown, unknown>,
    subscriber: Subscriber<never>,
    private readonly host: RunnerHost,
  ) {
    const ids = new MatchIds(signature)
    this.checkpointer = new Checkpointer(
      rule,
      signature,
      host.place,
      () => ({ run: session.run, clock: session.clock, wall: session.wall, ids }),
      host.onUnsavable,
    )
    const session: Session = new Session(rule, subscriber, {
      emit(value, stamp): void {
        const id = ids.next(stamp, session.run)
        host.emit(withId(value, stamp, id), stamp, id)
      },
      onChange: host.savesChanges ? this.checkpointer.onChange : undefined,
    })
    session.onRest = host.onRest
    this.#session = session
  }

  get run(): Run {
    return this.#session.run
  }

  get isBusy(): boolean {
    return this.#session.isBusy
  }

  load(stored: Stored): Sent {
    const { position, sent } = this.checkpointer.load(stored)
    this.position = position
    return sent
  }

  start(onReady: () => void): void {
    const { source, host } = this
    const session = this.#session
    const events = defer(() => {
      // What came due in the downtime goes before any new event.
      session.step(() => session.clock.catchUp())
      onReady()
      return typeof source === 'function' ? this.#read(source) : source
    })
    session.listen(
      events.pipe(
        tap({
          error: () => session.step(() => host.onEnd(false)),
          complete: () => session.step(() => host.onEnd(true)),
        }),
      ),
    )
  }

  step(task: () => void): void {
    this.#session.step(task)
  }

  /** To pause the source is to unsubscribe from it, and later to open it again at the position reached. */
  #read(source: Resumable<unknown, unknown>): Observable<unknown> {
    const { isFlowing } = this.host
    const session = this.#session
    let isPaused = false
    const setPaused = (pauses: boolean): void => {
      if (pauses === isPaused) return
      isPaused = pauses
      // A source that is not being read is not idle.
      session.step(() => session.clock.link?.(!pauses))
    }
    const rest = new Observable<Positioned<unknown, unknown>>((subscriber) =>
      whileResuming(() => source(this.position).subscribe(subscriber)),
    )
    const pause = isFlowing.pipe(
      filter((flows) => !flows),
      tap(() => setPaused(true)),
    )
    return isFlowing.pipe(
      tap((flows) => setPaused(!flows)),
      filter(Boolean),
      take(1),
      switchMap(() => rest.pipe(takeUntil(pause))),
      repeat({ delay: () => (isPaused ? of(0) : EMPTY) }),
      map(({ event, position }) => ((this.position = position), event)),
    )
  }
}
