import { defer, map, type Observable, type Subscriber, tap } from 'rxjs'
import type { Description } from '../engine/description.js'
import type { CepError } from '../engine/errors.js'
import { Session } from '../engine/session.js'
import type { Resumable } from '../sources/positioned.js'
import { pack, type Signature, unpack } from './format.js'
import { MatchIds, withId } from './match-ids.js'
import { Saver } from './saver.js'
import { restoreSnapshot, type Running, takeSnapshot } from './snapshot.js'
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
  readonly #running: Running
  readonly #saver: Saver
  #sent = new Map<string, number>()
  #position: unknown
  /** Set once the source is over; it throws if the snapshot could not be taken. */
  #final: (() => string) | undefined

  constructor(
    rule: Description,
    private readonly plan: Plan,
    stored: string | undefined,
    private readonly subscriber: Subscriber<unknown>,
    fail: (error: CepError) => void,
  ) {
    const { store, signature } = plan
    const ids = new MatchIds(signature.fingerprint)
    const session: Session = new Session(rule, subscriber, (value, stamp) => {
      const id = ids.next(stamp, run.time)
      if (run.stopped || this.#sent.has(id)) return
      if (this.#final) this.#sent.set(id, run.time)
      subscriber.next(withId(value, stamp, id))
    })
    const { run, clock, wall } = (this.#session = session)
    this.#running = { run, clock, wall, ids }
    if (stored !== undefined) {
      const { snapshot, sent } = unpack(stored, signature, store.name)
      this.#position = restoreSnapshot(this.#running, snapshot, store.name)
      this.#sent = new Map(sent)
    }
    this.#saver = new Saver(store, plan.every, {
      now: () => wall.now(),
      capture: () =>
        pack(signature, { snapshot: this.#final?.() ?? this.#snapshot(), sent: [...this.#sent] }),
      visit: () => session.step(() => {}, undefined),
      fail,
    })
    session.onRest = () => this.#saver.rest()
  }

  listen(source: Observable<unknown> | Resumable<unknown, unknown>): void {
    const { plan, subscriber } = this
    const session = this.#session
    const events = defer(() => {
      // What came due in the downtime goes before any new event.
      session.step(() => session.clock.catchUp(), undefined)
      subscriber.add(
        plan.saveOn?.subscribe({
          next: () => this.#saver.saveSoon(),
          error: (error: unknown) =>
            session.step(() => this.#end(() => subscriber.error(error)), 0),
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
          error: () => session.step(() => this.#end(), undefined),
          complete: () => session.step(() => this.#end(onComplete), undefined),
        }),
      ),
    )
  }

  /** Stopped in the middle of a step, it keeps the checkpoint that it has. */
  close(save: boolean): Promise<void> | undefined {
    this.#session.run.stopped = true
    return this.#saver.close(save && (this.#session.resting || this.#final !== undefined))
  }

  #end(then?: () => void): void {
    try {
      const snapshot = this.#snapshot()
      this.#final = () => snapshot
    } catch (error) {
      this.#final = () => {
        throw error
      }
    }
    then?.()
  }

  #snapshot(): string {
    for (const [id, time] of this.#sent) if (time < this.#session.run.time) this.#sent.delete(id)
    return takeSnapshot(this.#running, this.#position)
  }
}
