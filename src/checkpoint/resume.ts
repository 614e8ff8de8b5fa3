import { Observable } from 'rxjs'
import { refuse } from '../engine/errors.js'
import { toFunction } from '../engine/options.js'
import type { Resumable } from '../sources/positioned.js'

/** A registered symbol, so that every copy of the library in a program can find the source. */
const SOURCE = Symbol.for('rxjs-cep.resumable')

/** The source behind a result of `resume`. */
export function resumableOf(events: Observable<unknown>): Resumable<unknown, unknown> | undefined {
  return (events as { [SOURCE]?: Resumable<unknown, unknown> })[SOURCE]
}

/**
 * Reads a source from where the rule's checkpoint left off, and has its position saved with the rule.
 *
 *     resume(log).pipe(detect(pattern, eventTime((e) => e.at), checkpoint(store)))
 *
 * The rule must come directly after it. To filter or map first, do so inside the source, where
 * each event is beside its position.
 */
export function resume<E, P>(source: Resumable<E, P>): Observable<E> {
  toFunction(source, 'resume: the source')
  const events = new Observable<E>(() =>
    refuse(
      'resume must be piped directly into a rule that ends with checkpoint. Move other operators into the source, or after the rule.',
    ),
  )
  return Object.assign(events, { [SOURCE]: source })
}
