import type { OperatorFunction } from 'rxjs'
import { type Duration, type TimeLimit, toMs, toSpan } from '../engine/duration.js'
import { refuse } from '../engine/errors.js'
import type { Fitting, Operand, Possible } from '../engine/operand.js'
import { checkOptions } from '../engine/options.js'
import { type Alarm, type Emit, toEmit } from './common/alarm.js'
import type { Finding } from './custom/definition.js'
import { fromDefinition } from './custom/machine.js'

/** The options of `silence`. */
export interface SilenceOptions<Of> {
  /** Which events are signs of life. Default: all. */
  readonly of?: Of
  /** How long a gap must last. */
  readonly for: TimeLimit
  /** Raises the alarm again while the gap lasts: every `for`, or at the interval given. */
  readonly repeat?: boolean | Duration
  /** `'changes'` adds a `'cleared'` match for the event that ends a reported gap. */
  readonly emit?: Emit
}

/** The events on either side of a gap. */
export interface Gap<E> {
  /** Undefined if no event has come yet. */
  readonly last: E | undefined
  /** Only on a `'cleared'` match. */
  readonly next?: E
}

interface State {
  last: unknown
  since: number
  raised: boolean
}

/**
 * Emits when no event has come for a while: a watchdog that every event arms again.
 *
 *     source  -a--a--------a--
 *     for 5 ms
 *     output  ---------m------
 *
 * It is armed from the start of its subscription, key or window. An event exactly on the deadline
 * is too late. A gap still short of `for` at completion is not reported. Holds the last event, and
 * keeps its key until `expireAfter`.
 */
export function silence<E, const Of extends Operand<E> & Possible<E, Of> = Operand<E>>(
  options: SilenceOptions<Of>,
): OperatorFunction<E, Alarm<Gap<Fitting<E, Of>>>> {
  checkOptions(options, 'silence', 'of for repeat emit')
  const { of, repeat = false } = options
  const { ms, inclusive } = toSpan(options.for, 'silence: for')
  const every = repeat === true ? ms : repeat === false ? Infinity : toMs(repeat, 'silence: repeat')
  if (every === 0) refuse('silence: repeat would never pause. Write an interval above 0.')
  const [wait, again] = inclusive ? [{ inclusive: ms }, { inclusive: every }] : [ms, every]
  const reportsClear = toEmit(options.emit, 'silence') === 'changes'

  return fromDefinition<State, Finding & Pick<Alarm, 'state'>, E, Alarm<Gap<Fitting<E, Of>>>>(
    {
      name: 'silence',
      options,
      of,
      reportsWhenEmpty: ms < Infinity,
      initial({ time, setDeadline }) {
        setDeadline(wait)
        return { last: undefined, since: time, raised: false }
      },
      onEvent(state, event, pattern) {
        const { last, since, raised } = state
        state.last = event
        state.since = pattern.time
        state.raised = false
        pattern.setDeadline(wait)
        if (raised && reportsClear) {
          pattern.emit({ events: { last, next: event }, start: since, state: 'cleared' })
        }
      },
      onDeadline(state, pattern) {
        state.raised = true
        pattern.setDeadline(again)
        pattern.emit({ events: { last: state.last }, start: state.since, state: 'raised' })
      },
      isIdle: () => ms === Infinity,
    },
    { shape: { emit: reportsClear }, numbers: { for: { ms, inclusive }, repeat: every } },
  )
}
