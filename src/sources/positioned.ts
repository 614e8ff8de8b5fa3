import type { Observable } from 'rxjs'

/** An event, and the place in its source just after it. The position is plain data, never changed later. */
export interface Positioned<E, P> {
  readonly event: E
  readonly position: P
}

/**
 * A source that can be continued. Given an event's position, it emits exactly the events after that one;
 * given `undefined`, all of them.
 */
export type Resumable<E, P> = (position: P | undefined) => Observable<Positioned<E, P>>
