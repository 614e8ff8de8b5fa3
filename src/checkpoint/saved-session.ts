import { defer, map, type Observable, type Subscriber, tap } from 'rxjs'
import type { Description } from '../engine/description.js'
import type { CepError } from '../engine/errors.js'
import { Session } from '../engine/session.js'
import type { Resumable } from '../sources/positioned.js'
import { Checkpointer, type Sent } from './checkpointer.js'
import { fromText } from './format.js'
import { MatchIds, withId } from './match-ids.js'
import type { Signature } from './outline.js'
import { Saver } from './saver.js'
import type { CheckpointStore } from './store.js'

export interface Plan {
  readonly store: CheckpointStore
  readonly signature: Signature
  readonly every: number
  readonly saveOn: Observable<unknown> | undefined
  readonly pause: boolean
  readonly onError: ((error: CepError) => void) | undefined
}

/**
 * A session that starts from a checkpoint and writes new ones. The end of the source is not part
 * of the saved state, since more may come later: the snapshot is taken just before it, and what
 * the end then emits is listed beside the snapshot, so that no later run emits it again.
 */
export class SavedSession {
  readonly #session: Session
  readonly #checkpointer: Checkpointer
  readonly #saver: Saver
  #sent = new Map<string, number>()
  #position: unknown
  /** Set once the source is over; it throws if the snapshot could not be taken. */
  #final: ((sent: Sent) => string) | undefined
  /** The keys that the latest snapshot had to leave out. */
  #unsavable: CepError[] = []

  constructor(
    rule: Description,
    private readonly plan: Plan,
    stored: string | undefined,
    private readonly subscriber: Subscriber<unknown>,
    fail: (error: CepError) => void,
  ) {
    const { store, signature } = plan
    const ids = new MatchIds(signature)
    const session: Session = new Session(rule, subscriber, {
      emit: (value, stamp) => {
        const { run } = session
        const id = ids.next(stamp, run.time)
        if (run.isStopped || this.#sent.has(id)) return
        if (this.#final) this.#sent.set(id, run.time)
        subscriber.next(withId(value, stamp, id))
      },
    })
    const { wall } = (this.#session = session)
    this.#checkpointer = new Checkpointer(
      rule,
      signature,
      store.name,
      () => ({ run: session.run, clock: session.clock, wall, ids }),
      (error) => this.#unsavable.push(error),
    )
    if (stored !== undefined) {
      const { position, sent } = this.#checkpointer.load(fromText(stored, store.name))
      this.#position = position
      this.#sent = new Map(sent)
    }
    this.#saver = new Saver(store, plan.every, {
      now: () => wall.now(),
      capture: () => (this.#final ?? this.#snapshot())([...this.#sent]),
      omissions: () => this.#unsavable.splice(0),
      visit: () => session.step(() => {}),
      fail,
    })
    session.onRest = () => this.#saver.rest()
  }

  listen(source: Observable<unknown> | Resumable<unknown, unknown>): void {
    const { plan, subscriber } = this
    const session = this.#session
    const events = defer(() => {
      // What came due in the downtime goes before any new event.
      session.step(() => session.clock.catchUp())
      subscriber.add(
        plan.saveOn?.subscribe({
          next: () => this.#saver.saveSoon(),
          error: (error: unknown) => session.step(() => this.#end(() => subscriber.error(error))),
        }),
      )
      if (typeof source !== 'function') return source
      return source(this.#position).pipe(
        map(({ event, position }) => ((this.#position = position), event)),
      )
    })
    const onComplete = plan.pause ? (): void => subscriber.complete() : undefined
    session.listen(
      events.pipe(
        tap({
          error: () => session.step(() => this.#end()),
          complete: () => session.step(() => this.#end(onComplete)),
        }),
      ),
    )
  }

  /** Stopped in the middle of a step, it keeps the checkpoint that it has. */
  close(save: boolean): Promise<void> | undefined {
    this.#session.run.isStopped = true
    return this.#saver.close(save && (!this.#session.isBusy || this.#final !== undefined))
  }

  #end(then?: () => void): void {
    try {
      this.#final = this.#snapshot()
    } catch (error) {
      this.#final = () => {
        throw error
      }
    }
    then?.()
  }

  #snapshot(): (sent: Sent) => string {
    this.#unsavable = []
    for (const [id, time] of this.#sent) if (time < this.#session.run.time) this.#sent.delete(id)
    return this.#checkpointer.toText(this.#position)
  }
}
