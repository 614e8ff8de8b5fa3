import { defer, filter, map, type OperatorFunction, startWith } from 'rxjs'
import { identify } from '../engine/key.js'
import { CepError, show } from '../engine/errors.js'
import { checkOptions, toFunction } from '../engine/options.js'
import type { Alarm } from './common/alarm.js'

/** The options of `activeAlarms`. */
export interface ActiveAlarmsOptions<A> {
  /** What tells one alarm from another: a primitive, a `Date` or an array of those. Default: its `key` and `category`. */
  readonly by?: (alarm: A) => unknown
}

/**
 * Folds raised and cleared matches into the list of alarms that are raised now, oldest first.
 *
 *     source  --A--B--a--b-      A raises key 1 and a clears it; B and b do so for key 2
 *     output  0-1--2--3--0-      0 is [], 1 is [A], 2 is [A, B] and 3 is [B]
 *
 * It comes after `detect`, on a rule with `emit: 'changes'`. It emits an empty list on subscription,
 * and a new list for each change. An alarm that is raised again replaces the earlier match in its
 * place, and clearing one that is not raised changes nothing. A value with neither state is an
 * `'invalid'` error. Completes with its source. Holds one match for each raised alarm.
 */
export function activeAlarms<A extends Pick<Alarm, 'state'>>(
  options: ActiveAlarmsOptions<A> = {},
): OperatorFunction<A, readonly A[]> {
  checkOptions(options, 'activeAlarms', 'by')
  const by = toFunction(options.by ?? placeOf, 'activeAlarms: by')

  return (source) =>
    defer(() => {
      const active = new Map<unknown, A>()
      const changes = (alarm: A): boolean => {
        if (alarm?.state !== 'raised' && alarm?.state !== 'cleared') {
          fail(`state is neither 'raised' nor 'cleared'. Filter such values out`, alarm)
        }
        const name = by(alarm)
        const id = identify(name)
        if (id === undefined) {
          fail(`by gave ${show(name)}. Return a primitive, a Date or an array of those`, alarm)
        }
        if (alarm.state === 'cleared') return active.delete(id)
        active.set(id, alarm)
        return true
      }
      return source.pipe(
        filter(changes),
        map(() => [...active.values()]),
        startWith([]),
      )
    })
}

function placeOf(alarm: object): unknown {
  const { key = null, category = null } = alarm as { key?: unknown; category?: unknown }
  return [key, category]
}

function fail(problem: string, alarm: unknown): never {
  throw new CepError('invalid', `activeAlarms: ${problem}. Event: ${show(alarm)}`, alarm)
}
