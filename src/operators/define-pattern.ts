import type { OperatorFunction } from 'rxjs'
import { refuse, show } from '../engine/errors.js'
import type { Match } from '../engine/match.js'
import { checkOptions, toFunction } from '../engine/options.js'
import type { Finding, PatternDefinition } from './custom/definition.js'
import { type Definition, fromDefinition } from './custom/machine.js'
import { toPlainData } from './custom/plain-data.js'

/**
 * Makes a pattern from a small state machine. The result works under every context, `eventTime`,
 * `maxMatches`, `cooldown` and checkpoints.
 *
 *     // The last event of each burst.
 *     definePattern<Click, { last?: Click }, { events: { last: Click } }>({
 *       name: 'settled',
 *       initial: () => ({}),
 *       onEvent(state, click, { setDeadline }) {
 *         state.last = click
 *         setDeadline(3)
 *       },
 *       onDeadline: (state, { emit }) => emit({ events: { last: state.last! } }),
 *       isIdle: () => true,
 *     })
 *
 *     source  -a-b------
 *     output  ------m---
 *
 * The type arguments are the event, the state, and what `emit` takes. A deadline runs before an
 * event at the same time; those pending at a close are cancelled. Holds one state per key or window.
 */
export function definePattern<E, State extends object, Found extends Finding = Finding>(
  definition: PatternDefinition<E, State, Found>,
): OperatorFunction<E, Match<Found['events']> & Readonly<Omit<Found, keyof Finding>>> {
  checkOptions(
    definition,
    'definePattern',
    'name options of initial onEvent onDeadline onClose isIdle reportsWhenEmpty onInvalid',
  )
  const { name } = definition
  if (typeof name !== 'string' || name === '') {
    refuse(`definePattern: name is ${show(name)}. Write a name for errors to use.`)
  }
  for (const callback of ['initial', 'onEvent', 'onDeadline', 'onClose', 'isIdle'] as const) {
    if (callback === 'initial' || callback === 'onEvent' || definition[callback] !== undefined) {
      toFunction(definition[callback], `${name}: ${callback}`)
    }
  }
  // Nobody can tell which of its options the state depends on, so all of them count as its shape.
  const options = toPlainData(definition.options)
  return fromDefinition({ ...definition, options } as Definition<State, Found>, {
    shape: { options },
  })
}
