import type { OperatorFunction } from 'rxjs'
import { type TimeLimit, toSpan } from '../engine/duration.js'
import { type Handler, refuse } from '../engine/errors.js'
import {
  fits,
  type Fitting,
  type Operand,
  type Possible,
  shapeOf,
  toTest,
} from '../engine/operand.js'
import { checkOptions, toFunction } from '../engine/options.js'
import { type Alarm, type Emit, toEmit } from './common/alarm.js'
import { badValue } from './common/invalid.js'
import { type Bounds, type Level, type OneOf, toLevel } from './common/level.js'
import { drop, type Ends, endsOf, extend, type Stretch } from './common/stretch.js'
import type { Controls, Finding } from './custom/definition.js'
import { fromDefinition } from './custom/machine.js'

/** The options of `sustained`. */
export type SustainedOptions<E, Of> = {
  /** Which events are readings; the others change nothing. Default: all. */
  readonly of?: Of
  /** The number that a bound tests. A reading where it isn't finite goes to `onInvalid`, even with `when`. */
  readonly value?: (event: Fitting<E, Of>) => number
  /** With a bound: the episode lasts until the value is back at this level. */
  readonly clearAt?: number
  /** With `when`: the reading that ends an episode. Default: any that doesn't fit `when`. */
  readonly until?: Operand<Fitting<E, Of>>
  /** How long an episode must last. */
  readonly for: TimeLimit
  /** `'changes'` adds a `'cleared'` match; `'each'` adds one for each later reading of the episode. */
  readonly emit?: Emit
  /** Takes a reading whose value is unknown. Without it, that is an error. */
  readonly onInvalid?: Handler<NoInfer<Fitting<E, Of>>>
} & OneOf<Bounds & { when: Operand<Fitting<E, Of>> }>

interface State {
  episode: Stretch | undefined
  raised: boolean
}

type Untyped = SustainedOptions<unknown, Operand<unknown>>
type Found = Finding & Pick<Alarm, 'state'>
type Condition = (event: unknown, value: number) => boolean

/**
 * Emits when a condition has held for a while. A reading holds until the next, so no further
 * event is needed.
 *
 *     source  -H-l-H-H-----l--      H fits `when`, and l doesn't
 *     for 5 ms
 *     output  ----------m-----
 *
 * It emits once per episode. A reading that ends the episode exactly on the deadline is too late
 * to stop the alarm. An episode still short of `for` at completion is not reported. Holds an
 * episode's first and last reading.
 */
export function sustained<E, const Of extends Operand<E> & Possible<E, Of> = Operand<E>>(
  options: SustainedOptions<E, Of>,
): OperatorFunction<E, Alarm<Ends<Fitting<E, Of>>>>
export function sustained(given: object): OperatorFunction<unknown, unknown> {
  const options = given as Untyped
  checkOptions(
    options,
    'sustained',
    'of when until value above atLeast below atMost clearAt for emit onInvalid',
  )
  const { of, value, onInvalid } = options
  if (value !== undefined) toFunction(value, 'sustained: value')
  const level = toLevel(options, 'sustained')
  const [begins, ends] = toConditions(options, level)
  const { ms, inclusive } = toSpan(options.for, 'sustained: for')
  const wait = inclusive ? { inclusive: ms } : ms
  const emit = toEmit(options.emit, 'sustained')

  function alarm(episode: Stretch, state: Alarm['state'], pattern: Controls<Found>): void {
    pattern.emit({ events: endsOf(episode), start: episode.start, state })
  }

  return fromDefinition<State, Found, unknown, unknown>(
    {
      name: 'sustained',
      options,
      of,
      onInvalid,
      initial: () => ({ episode: undefined, raised: false }),
      onEvent(state, event, pattern) {
        // In a stream of bare numbers, the event is its own value.
        const reading = value ? value(event) : typeof event === 'number' ? event : 0
        if (!Number.isFinite(reading)) return pattern.reject(event, badValue(reading))
        const { episode, raised } = state
        if (!episode) {
          if (!begins(event, reading)) return
          state.episode = extend(episode, event, pattern)
          return pattern.setDeadline(wait)
        }
        extend(episode, event, pattern)
        if (ends(event, reading)) {
          state.episode = undefined
          state.raised = false
          drop(episode, pattern)
          pattern.cancelDeadline()
          if (raised && emit === 'changes') alarm(episode, 'cleared', pattern)
        } else if (raised && emit === 'each') alarm(episode, 'raised', pattern)
      },
      onDeadline(state, pattern) {
        state.raised = true
        alarm(state.episode!, 'raised', pattern)
      },
      isIdle: (state) => !state.episode,
    },
    {
      shape: {
        when: shapeOf(options.when),
        until: shapeOf(options.until),
        sign: level?.sign,
        emit,
      },
      numbers: { ...level?.numbers, for: { ms, inclusive } },
    },
  )
}

/** What begins an episode, and what ends one. */
function toConditions(
  options: Untyped,
  level: Level | undefined,
): [begins: Condition, ends: Condition] {
  if (level) {
    if (!options.value) refuse('sustained: a bound needs value, such as (e) => e.celsius.')
    if (options.until) refuse('sustained: until needs when. With a bound, write clearAt.')
    const { holds, clears } = level
    return [(_, value) => holds(value), (_, value) => !holds(value) && clears(value)]
  }
  const when = toTest(options.when, 'sustained: when')
  if (options.until === undefined) return [(e) => fits(when, e), (e) => !fits(when, e)]
  const until = toTest(options.until, 'sustained: until')
  return [(e) => fits(when, e) && !fits(until, e), (e) => fits(until, e)]
}
