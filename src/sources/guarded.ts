import type { Subscriber } from 'rxjs'

/** Wraps a listener so that what it throws goes to the error channel, not into the emitter. */
export function guarded<T extends unknown[]>(
  subscriber: Pick<Subscriber<unknown>, 'closed' | 'error'>,
  listener: (...args: T) => void,
): (...args: T) => void {
  return (...args) => {
    try {
      if (!subscriber.closed) listener(...args)
    } catch (error) {
      subscriber.error(error)
    }
  }
}
