import type { Monoid } from 'fp-ts/lib/Monoid.js'
import type { OperatorFunction } from 'rxjs'
import { type TimeLimit, toSpan } from '../engine/duration.js'
import { type Handler, refuse, show } from '../engine/errors.js'
import { type Fitting, type Operand, type Possible, shapeOf, toTest } from '../engine/operand.js'
import { pattern } from '../engine/operator.js'
import { checkOptions, toFunction } from '../engine/options.js'
import type { PatternSettings } from '../engine/settings.js'
import { type Alarm, type Emit, toEmit } from './common/alarm.js'
import { type Bounds, type OneOf, toLevel } from './common/level.js'
import type { Ends } from './common/stretch.js'
import { toAggregate } from './threshold/aggregates.js'
import { type MachineOptions, thresholdMachine } from './threshold/machine.js'

type Aggregation<E, Value> =
  | { readonly aggregate?: 'count'; readonly value?: (event: E) => unknown }
  | { readonly aggregate: 'distinct'; readonly value: (event: E) => unknown }
  | {
      readonly aggregate: 'sum' | 'avg' | 'min' | 'max' | 'stddev'
      readonly value: (event: E) => number
    }
  | { readonly aggregate: Monoid<Value>; readonly value: (event: E) => NoInfer<Value> }

/** The options of `threshold`. */
export type ThresholdOptions<E, Of, Value> = {
  /** Which events count. Default: all. */
  readonly of?: Of
  /** How long an event counts. Default: as long as the enclosing window lasts. */
  readonly over?: TimeLimit
  /** With a bound: the alarm stays raised until the value is back at this level. */
  readonly clearAt?: number
  /** With `when`: the alarm stays raised until the value fits this, and not `when`. */
  readonly until?: (value: NoInfer<Value>) => boolean
  /** `'changes'` adds a `'cleared'` match; `'each'` emits for every arrival that qualifies. */
  readonly emit?: Emit
  /** Takes an event whose value can't be aggregated, such as NaN. Without it, that is an error. */
  readonly onInvalid?: Handler<NoInfer<Fitting<E, Of>>>
} & Aggregation<Fitting<E, Of>, Value> &
  OneOf<Bounds & { when: (value: NoInfer<Value>) => boolean }>

type Untyped = ThresholdOptions<unknown, Operand<unknown>, unknown>

/**
 * Emits when an aggregate of the recent events crosses a bound.
 *
 *     source  -a-a-aa-------a-a-a-
 *     count over 5 ms, at least 3
 *     output  -----m------------m-
 *
 * It is evaluated when an event arrives and when one ages out. Events ageing out at a time leave
 * before those at that time enter, and are evaluated alone only once it has passed. `below` and
 * `atMost` first wait one full `over`. With `deferred()` it tests the final value once, and
 * `consume('matched')` empties it on firing. Holds the events of the last `over`; without `over`,
 * only the first and the last. Both are undefined in a match on an empty window.
 */
export function threshold<
  E,
  const Of extends Operand<E> & Possible<E, Of> = Operand<E>,
  Value = number,
>(
  options: ThresholdOptions<E, Of, Value>,
): OperatorFunction<E, Alarm<Ends<Fitting<E, Of> | undefined>> & { readonly value: Value }>
export function threshold(options: Untyped): OperatorFunction<unknown, unknown> {
  checkOptions(
    options,
    'threshold',
    'of value aggregate over above atLeast below atMost when clearAt until emit onInvalid',
  )
  const { of, value, aggregate = 'count', over = Infinity, onInvalid } = options
  if (value !== undefined && options.aggregate === undefined) {
    refuse(`threshold: value needs an aggregate. Add one, such as aggregate: 'avg'.`)
  }
  const parsedAggregate = toAggregate(aggregate)
  if (value !== undefined || aggregate !== 'count') toFunction(value, 'threshold: value')
  const parsed: MachineOptions = {
    of: of === undefined ? of : toTest(of, 'threshold: of'),
    value,
    aggregate: parsedAggregate,
    empty: typeof aggregate === 'object' ? aggregate.empty : parsedAggregate.zero ? 0 : undefined,
    over: toSpan(over, 'threshold: over'),
    ...toCondition(options),
    emit: toEmit(options.emit, 'threshold'),
    onInvalid: onInvalid && toFunction(onInvalid, 'threshold: onInvalid'),
  }
  if (parsed.over.ms === 0 && !parsed.over.inclusive) {
    refuse('threshold: over is 0, which holds no event. Write a longer time, or inclusive(0).')
  }
  const shape = {
    of: shapeOf(parsed.of),
    aggregate: typeof aggregate === 'string' ? aggregate : 'a Monoid',
    slides: parsed.over.ms < Infinity,
    sign: parsed.sign,
    emit: parsed.emit,
  }
  const numbers = { ...toLevel(options, 'threshold')?.numbers, over: parsed.over }
  return pattern(
    { name: 'threshold', options, shape, numbers },
    (port, settings) => thresholdMachine(port, settings, parsed),
    { policies: ['consume', 'deferred'], check },
  )
}

function toCondition(options: Untyped): Pick<MachineOptions, 'holds' | 'clears' | 'sign'> {
  const { aggregate, when, until, clearAt } = options
  const level = toLevel(options, 'threshold')
  if (!level) {
    const clears = until === undefined ? until : toFunction(until, 'threshold: until')
    return { holds: toFunction(when!, 'threshold: when'), clears, sign: 0 }
  }
  if (until) refuse('threshold: until needs when. With a bound, write clearAt.')
  if (typeof aggregate === 'object' && typeof aggregate.empty !== 'number') {
    refuse(`threshold: a bound needs numbers, not ${show(aggregate.empty)}. Test it with when.`)
  }
  const { holds, clears, sign } = level as Pick<MachineOptions, 'holds' | 'clears' | 'sign'>
  return { holds, clears: clearAt === undefined ? undefined : clears, sign }
}

function check({ consume }: PatternSettings): void {
  if (typeof consume === 'object') {
    refuse(`consume(${show(consume)}) does not apply to threshold. Write 'matched' or 'none'.`)
  }
}
