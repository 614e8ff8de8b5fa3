import { Deadlines, type Timer } from '../../engine/deadlines.js'
import { type Description, describePattern } from '../../engine/description.js'
import { refuse, show } from '../../engine/errors.js'
import type { Machine, Site } from '../../engine/machine.js'
import type { Stamp } from '../../engine/match.js'
import { fits, type Test, toTest } from '../../engine/operand.js'
import { toFunction } from '../../engine/options.js'
import type { Scope } from '../../engine/trace.js'
import { setAside } from '../common/invalid.js'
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

/** The description of a pattern that is written as a definition. */
export function describeDefinition<State extends object, Found extends Finding>(
  definition: Definition<State, Found>,
  traits?: Partial<Description>,
): Description {
  const { name, options, of, onInvalid } = definition
  if (onInvalid) toFunction(onInvalid, `${name}: onInvalid`)
  const test = of === undefined ? of : toTest(of, `${name}: of`)
  return describePattern(name, options, (site) => compile(site, definition, test), traits)
}

function compile<State extends object, Found extends Finding>(
  site: Site,
  definition: Definition<State, Found>,
  of: Test | undefined,
): Machine<Instance<State>> {
  const { run, out, budget, trace } = site
  const { name: operator, initial, onEvent, onDeadline, onClose, isIdle, onInvalid } = definition
  const toWait = waitParser(`${operator}: the wait of a deadline`)
  /** The instance whose callback is running. */
  let current: Instance<State> | undefined

  const deadlines = new Deadlines<Instance<State>, Name>(site, 'deadline', (instance, at, name) => {
    cancel(instance, name)
    enter(instance, at)
    onDeadline!(instance.state!, controls, name)
    current = undefined
  })

  const controls = {
    time: 0,
    collecting: site.collect === true,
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
      const match: Stamp = { ...(found as Finding), start, end, time: end, detectedAt: run.now }
      out.emit(parent, match, match)
    },
    setDeadline(after, name): void {
      const instance = running()
      if (!onDeadline) refuse(`${operator} sets a deadline but can't meet it. Add onDeadline.`)
      const { ms, inclusive } = toWait(after)
      cancel(instance, name)
      // A deadline that sets another would never let the run end.
      if (run.expiring && run.current?.owner === deadlines) return
      const timer = deadlines.set(instance, controls.time + ms, inclusive, name)
      if (name === undefined) instance.timer = timer
      else if (timer) (instance.named ??= new Map()).set(name, timer)
    },
    cancelDeadline: (name): void => cancel(running(), name),
    hold(event): boolean {
      const instance = running()
      if (!budget.hold(event)) return false
      instance.held++
      return true
    },
    release(count = 1): void {
      const instance = running()
      if (!(count >= 0 && count <= instance.held)) {
        refuse(`${operator} releases ${count} of ${instance.held} events. Call hold for each.`)
      }
      instance.held -= count
      budget.events -= count
    },
    reject(event, problem): void {
      setAside(site, running(), onInvalid, event, `${operator}: ${problem}`)
    },
  } satisfies Controls<Found>

  function enter(instance: Instance<State>, time: number): void {
    current = instance
    controls.time = time
  }

  function running(): Instance<State> {
    return current ?? refuse(`${operator} acts after its callback returned. Wait with setDeadline.`)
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
      const instance: Instance<State> = {
        parent,
        state: undefined,
        timer: undefined,
        named: undefined,
        held: 0,
      }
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
      budget.events -= instance.held
      instance.held = 0
    },
    isIdle: ({ state, timer, named, held }) =>
      !timer && held === 0 && !named?.size && isIdle !== undefined && isIdle(state!),
  }
}
