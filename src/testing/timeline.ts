import { type OperatorFunction, Subject } from 'rxjs'
import { type Duration, toMs } from '../engine/duration.js'
import { refuse } from '../engine/errors.js'
import { checkOptions, toFunction } from '../engine/options.js'
import { inVirtualTime } from './virtual-time.js'

/** Events with the times at which they arrive, in order of arrival. */
export type Arrivals<E> = Iterable<readonly [time: Duration, event: E]>

/** The options of `timeline`. */
export interface TimelineOptions {
  /** When the subscription begins. Default: 0. */
  readonly from?: Duration
  /** The last instant that is run. Default: until nothing is left to happen. */
  readonly until?: Duration
  /** When the source completes, or `false` for never. Default: at `until`, or else after its last event. */
  readonly complete?: Duration | false
}

/** What a subscriber was told, and when. */
export interface Recording<A> {
  readonly outputs: [time: number, output: A][]
  end?: { readonly time: number; readonly failed: boolean; readonly error?: unknown }
}

/**
 * Runs an operator on virtual time, and returns what it emitted and when. It says what marbles
 * can't: ties on adjacent frames, weeks of time, or an order of arrival apart from event time.
 *
 *     timeline(rule, [[0, ordered], [0, paid], ['3d', shipped]], { until: '28d' })
 *     // [[259_200_000, match]]
 *
 * The source completes at `until`, or without it after the last event, so pass `until` to let a
 * later deadline come, or `complete: false`. A timer due at an event's time runs before the event.
 * If the stream fails, its error is thrown. To have an inline rule take its event type from the
 * list, write it as `(source) => source.pipe(…)`.
 */
export function timeline<E, A>(
  operator: OperatorFunction<E, A>,
  events: Arrivals<E>,
  options: TimelineOptions = {},
): [time: number, output: A][] {
  const { outputs, end } = record(operator, toTimes(events, options), options)
  if (end?.failed) throw end.error
  return outputs
}

export function toTimes<E>(events: Arrivals<E>, options: TimelineOptions): [number, E][] {
  let previous = toMs(options.from ?? 0, 'timeline: from')
  return Array.from(events, ([given, event], index) => {
    const time = toMs(given, `timeline: the time of event ${index}`)
    if (time < previous || time === Infinity) {
      refuse(
        `timeline: event ${index} arrives at ${time}, and the clock is at ${previous}. List finite times in order of arrival; an event's own time goes inside the event.`,
      )
    }
    return [(previous = time), event]
  })
}

/** When the run begins, when its source completes and when it stops; `Infinity` for never. */
export function toBounds(
  last: number | undefined,
  options: TimelineOptions,
): Record<'from' | 'until' | 'complete', number> {
  checkOptions(options, 'timeline', 'from until complete')
  const from = toMs(options.from ?? 0, 'timeline: from')
  const until = toMs(options.until ?? Infinity, 'timeline: until')
  last ??= from
  const given = options.complete ?? (until < Infinity ? until : last)
  const complete = given === false ? Infinity : toMs(given, 'timeline: complete')
  if (Math.min(until, complete) < last) {
    refuse(`timeline: an event arrives at ${last}, after the end. Raise until or complete.`)
  }
  return { from, until, complete: complete > until ? Infinity : complete }
}

/** As `timeline`, but an error is recorded. `failure` makes the source fail rather than complete. */
export function record<E, A>(
  operator: OperatorFunction<E, A>,
  events: readonly (readonly [number, E])[],
  options: TimelineOptions,
  failure?: { readonly error: unknown },
): Recording<A> {
  toFunction(operator, 'timeline: the operator')
  const { from, until, complete } = toBounds(events.at(-1)?.[0], options)
  return inVirtualTime(from, (clock) => {
    const source = new Subject<E>()
    const recording: Recording<A> = { outputs: [] }
    const subscription = operator(source.asObservable()).subscribe({
      next: (output) => recording.outputs.push([clock.now(), output]),
      error: (error: unknown) => (recording.end = { time: clock.now(), failed: true, error }),
      complete: () => (recording.end = { time: clock.now(), failed: false }),
    })
    try {
      for (const [time, event] of events) {
        clock.advanceTo(time)
        source.next(event)
      }
      if (complete < Infinity) {
        clock.advanceTo(complete)
        if (failure) source.error(failure.error)
        else source.complete()
      }
      clock.advanceTo(until)
    } finally {
      subscription.unsubscribe()
    }
    return recording
  })
}
