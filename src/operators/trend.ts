import type { OperatorFunction } from 'rxjs'
import type { Handler } from '../engine/errors.js'
import type { Fitting, Operand, Possible } from '../engine/operand.js'
import { checkOptions, oneOf, toCount, toFunction } from '../engine/options.js'
import { type Alarm, type Emit, toEmit } from './common/alarm.js'
import { badValue } from './common/invalid.js'
import { drop, type Ends, endsOf, extend, type Stretch } from './common/stretch.js'
import type { Controls, Finding } from './custom/definition.js'
import { fromDefinition } from './custom/machine.js'

/** The options of `trend`. */
export interface TrendOptions<E, Of> {
  /** Which events count; the others don't break a run. Default: all. */
  readonly of?: Of
  readonly value: (event: Fitting<E, Of>) => number
  /** How each value compares with the one before it. */
  readonly direction: 'rising' | 'falling' | 'stable' | 'non-rising' | 'non-falling'
  /** How many values make a trend; 2 or more. */
  readonly length: number
  /** `'changes'` adds a `'cleared'` match when the run breaks; `'each'` emits as it grows. */
  readonly emit?: Emit
  /** Takes an event whose value isn't a finite number. Without it, that is an error. */
  readonly onInvalid?: Handler<NoInfer<Fitting<E, Of>>>
}

interface State {
  run: Stretch | undefined
  previous: number
}

type Found = Finding & Pick<Alarm, 'state'> & { readonly length: number }

const DIRECTIONS: Record<string, (previous: number, next: number) => boolean> = {
  rising: (previous, next) => next > previous,
  falling: (previous, next) => next < previous,
  stable: (previous, next) => next === previous,
  'non-rising': (previous, next) => next <= previous,
  'non-falling': (previous, next) => next >= previous,
}

/**
 * Emits when `length` values in a row go the same way.
 *
 *     source  -1-2-3-4-2-5-6-
 *     rising, length 3
 *     output  -----m-------m-
 *
 * It emits once per run, and the value that breaks a run begins the next. A `'cleared'` match
 * describes the run that was broken. Holds a run's first and last event, and keeps its key until
 * `expireAfter`.
 */
export function trend<E, const Of extends Operand<E> & Possible<E, Of> = Operand<E>>(
  options: TrendOptions<E, Of>,
): OperatorFunction<E, Alarm<Ends<Fitting<E, Of>>> & { readonly length: number }>
export function trend(
  options: TrendOptions<unknown, Operand<unknown>>,
): OperatorFunction<unknown, unknown> {
  checkOptions(options, 'trend', 'of value direction length emit onInvalid')
  const { of, direction, onInvalid } = options
  const value = toFunction(options.value, 'trend: value')
  const follows = DIRECTIONS[oneOf<string>(direction, 'trend: direction', Object.keys(DIRECTIONS))]!
  const length = toCount(options.length, 'trend: length', 2)
  const emit = toEmit(options.emit, 'trend')

  function alarm(run: Stretch, state: Alarm['state'], pattern: Controls<Found>): void {
    pattern.emit({ events: endsOf(run), start: run.start, state, length: run.count })
  }

  return fromDefinition<State, Found, unknown, unknown>(
    {
      name: 'trend',
      options,
      of,
      onInvalid,
      initial: () => ({ run: undefined, previous: 0 }),
      onEvent(state, event, pattern) {
        const next = value(event)
        if (!Number.isFinite(next)) return pattern.reject(event, badValue(next))
        const { run, previous } = state
        state.previous = next
        if (run && follows(previous, next)) {
          const { count } = extend(run, event, pattern)
          if (count === length || (count > length && emit === 'each')) alarm(run, 'raised', pattern)
        } else {
          drop(run, pattern)
          state.run = extend(undefined, event, pattern)
          if (run && run.count >= length && emit === 'changes') alarm(run, 'cleared', pattern)
        }
      },
      isIdle: (state) => !state.run,
    },
    { shape: { direction, emit }, numbers: { length } },
  )
}
