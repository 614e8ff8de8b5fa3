import type { OperatorFunction } from 'rxjs'
import { Deadlines } from '../../engine/deadlines.js'
import type { Definition as OwnDescription } from '../../engine/description.js'
import { refuse, show } from '../../engine/errors.js'
import type { Machine } from '../../engine/machine.js'
import type { Stamp } from '../../engine/match.js'
import { fits, shapeOf, type Test, toTest } from '../../engine/operand.js'
import { pattern } from '../../engine/operator.js'
import { toFunction } from '../../engine/options.js'
import type { Port } from '../../engine/port.js'
import type { Timer } from '../../engine/scheduler.js'
import type { Scope } from '../../engine/scope.js'
import type { PatternSettings } from '../../engine/settings.js'
import { setInvalidAside } from '../common/invalid.js'
import { waitParser } from '../common/wait.js'
import type { Controls, Finding, PatternDefinition } from './definition.js'

type Name = string | number | undefined

/** A definition at run time, where events have no type. */
export type Definition<State extends object, Found extends Finding = Finding> = Omit<
  PatternDefinition<unknown, State, Found>,
  'of'
> & { readonly of?: unknown }

interface Instance<State> extends Scope {
  /** Undefined while `initial` runs. */
  state: State | undefined
  /** The unnamed deadline, which is all that most patterns need. */
  timer: Timer | undefined
  named: Map<Name, Timer> | undefined
  held: number
}

/** Only the pattern's own code knows why it set a deadline, so the deadline is itself a fact. */
export type DeadlineForm = [name: number | null, at: number, inclusive: boolean, order: number]
export type CustomForm = [state: number, held: number, deadlines: DeadlineForm[]]

/** Makes the operator of a pattern that is written as a definition. `features` go to its description. */
export function fromDefinition<State extends object, Found extends Finding, E, A>(
  definition: Definition<State, Found>,
  { shape, numbers }: Pick<OwnDescription, 'numbers'> & { readonly shape?: object },
  features?: object,
): OperatorFunction<E, A> {
  const { name, options, of, onInvalid } = definition
  if (onInvalid) toFunction(onInvalid, `${name}: onInvalid`)
  const test = of === undefined ? of : toTest(of, `${name}: of`)
  return pattern(
    { name, options, shape: { of: shapeOf(test), ...shape }, numbers },
    (port, settings) => customMachine(port, settings, definition, test),
    features,
  )
}

function customMachine<State extends object, Found extends Finding>(
  port: Port,
  { collect = false }: PatternSettings,
  definition: Definition<State, Found>,
  of: Test | undefined,
): Machine<Instance<State>, CustomForm> {
  const { present, out, budget, trace } = port
  const { name: operator, initial, onEvent, onDeadline, onClose, isIdle, onInvalid } = definition
  const toWait = waitParser(`${operator}: the wait of a deadline`)
  /** The instance whose callback is running. */
  let current: Instance<State> | undefined
  let isInDeadline = false

  const deadlines = new Deadlines<Instance<State>, Name>(port, 'deadline', (instance, at, name) => {
    cancel(instance, name)
    enter(instance, at)
    isInDeadline = true
    onDeadline!(instance.state!, controls, name)
    current = undefined
  })

  const controls = {
    time: 0,
    collecting: collect,
    emit(found: Found): void {
      const { state, parent } = running()
      if (!state) refuse(`${operator}: initial emits. Set a deadline of 0, and emit in onDeadline.`)
      if (found?.events === undefined) {
        refuse(`${operator}: emit got ${show(found)}. Pass an object with events.`)
      }
      const end = controls.time
      const { start = end } = found
      if (!(start <= end)) {
        refuse(`${operator}: a match at ${end} starts at ${show(start)}. Pass an earlier time.`)
      }
      const match: Stamp = { ...(found as Finding), start, end, time: end, detectedAt: present.now }
      out.emit(parent, match, match)
    },
    setDeadline(after, name): void {
      const instance = running()
      if (!onDeadline) refuse(`${operator} sets a deadline but can't meet it. Add onDeadline.`)
      const { ms, inclusive } = toWait(after)
      cancel(instance, name)
      // A deadline that sets another would never let the run end.
      if (present.isExpiring && isInDeadline) return
      set(instance, name, controls.time + ms, inclusive)
    },
    cancelDeadline: (name): void => cancel(running(), name),
    hold(event): boolean {
      const instance = running()
      if (!budget.hold(instance.unit, event)) return false
      instance.held++
      return true
    },
    release(count = 1): void {
      const instance = running()
      if (!(count >= 0 && count <= instance.held)) {
        refuse(`${operator} releases ${count} of ${instance.held} events. Call hold for each.`)
      }
      instance.held -= count
      budget.release(instance.unit, count)
    },
    reject(event, problem): void {
      setInvalidAside(port, running(), onInvalid, event, `${operator}: ${problem}`)
    },
  } satisfies Controls<Found>

  function enter(instance: Instance<State>, time: number): void {
    current = instance
    isInDeadline = false
    controls.time = time
  }

  function running(): Instance<State> {
    return current ?? refuse(`${operator} acts after its callback returned. Wait with setDeadline.`)
  }

  function set(
    instance: Instance<State>,
    name: Name,
    at: number,
    inclusive: boolean,
    order?: number,
  ): void {
    const timer = deadlines.set(instance, at, inclusive, name, order)
    if (name === undefined) instance.timer = timer
    else if (timer) (instance.named ??= new Map()).set(name, timer)
  }

  function blank(parent: Scope): Instance<State> {
    const { unit } = parent
    return { parent, unit, state: undefined, timer: undefined, named: undefined, held: 0 }
  }

  function cancel(instance: Instance<State>, name: Name): void {
    if (name === undefined) {
      deadlines.cancel(instance.timer)
      instance.timer = undefined
    } else {
      deadlines.cancel(instance.named?.get(name))
      instance.named?.delete(name)
    }
  }

  return {
    reportsWhenEmpty: definition.reportsWhenEmpty === true,
    create(parent, time): Instance<State> {
      const instance = blank(parent)
      enter(instance, time)
      const state = initial(controls)
      current = undefined
      if (typeof state !== 'object' || state === null) {
        refuse(`${operator}: initial returned ${show(state)}. Return an object to change in place.`)
      }
      instance.state = state
      return instance
    },
    onEvent(instance, event, time): void {
      if (of !== undefined && !fits(of, event))
        return trace?.(instance, { kind: 'unfitted', event })
      trace?.(instance, { kind: 'fitted', event, operand: 'of' })
      enter(instance, time)
      onEvent(instance.state!, event, controls)
      current = undefined
    },
    close(instance, reason, time): void {
      if (onClose && reason !== 'discard') {
        enter(instance, time)
        onClose(instance.state!, controls)
        current = undefined
      }
      deadlines.cancel(instance.timer)
      instance.named?.forEach((timer) => deadlines.cancel(timer))
      budget.release(instance.unit, instance.held)
      instance.held = 0
    },
    isIdle: ({ state, timer, named, held }) =>
      !timer && held === 0 && !named?.size && isIdle !== undefined && isIdle(state!),
    save: ({ state, held, timer, named }, writer) => [
      writer.keep(state),
      held,
      [...(timer ? [timer] : []), ...(named?.values() ?? [])].map(({ data, at, rank, order }) => [
        data === undefined ? null : writer.keep(data),
        at,
        rank === deadlines.rank(true),
        order,
      ]),
    ],
    load(parent, [state, held, pending], reader): Instance<State> {
      const instance = blank(parent)
      instance.state = reader.take(state) as State
      budget.restore(instance.unit, (instance.held = held))
      for (const [name, at, inclusive, order] of pending) {
        set(instance, name === null ? undefined : (reader.take(name) as Name), at, inclusive, order)
      }
      return instance
    },
  }
}
