import type { Description } from '../engine/description.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import type { Stamp } from '../engine/match.js'
import type { Scope } from '../engine/trace.js'

/** One output on its way out. Every witness that it passes is shown the same firing. */
export interface Firing {
  /** The events that the rule read and made it from. */
  causes: readonly unknown[]
  readonly events: unknown
}

/** Told of each output; false holds it back. */
export type Observer = (
  firing: Firing,
  value: unknown,
  stamp: Stamp,
  scope: Scope | undefined,
) => boolean

/** Outputs leave by nested calls, so this is set only while one does. */
let current: Firing | undefined

/** Compiles a rule so that `observe` learns what caused each of its outputs. */
export function witness(site: Site, rule: Description, observe: Observer): Machine {
  const { out } = site
  // Tells an event that is an array from a list of events, and one passed on from a new one.
  const inputs = new WeakSet<object>()
  let handling: unknown[] = []

  function causesOf(value: unknown, stamp: Stamp): unknown[] {
    const listed = eventsOf(stamp.events, inputs)
    if (listed.length > 0 || !rule.hosted) return listed
    return inputs.has(value as object) ? [value] : handling
  }

  const outlet: Outlet = {
    emit(scope, value, stamp): void {
      const outer = current
      const { events } = stamp
      const firing =
        outer && outer.events === events ? outer : { events, causes: causesOf(value, stamp) }
      const opener = (stamp.window as { opener?: unknown } | undefined)?.opener
      if (opener !== undefined && !firing.causes.includes(opener)) {
        firing.causes = [opener, ...firing.causes]
      }
      if (!observe(firing, value, stamp, scope)) return
      current = firing
      try {
        out.emit(scope, value, stamp)
      } finally {
        current = outer
      }
    },
    settle: (scope) => out.settle(scope),
  }
  const machine = rule.compile({ ...site, out: outlet, collect: true })
  return intercept(machine, (state, event, time) => {
    if (rule.hosted ? isObject(event) : Array.isArray(event)) inputs.add(event as object)
    if (rule.hosted) handling = [event]
    machine.onEvent(state, event, time)
    if (rule.hosted) handling = []
  })
}

/** The same machine with another `onEvent`. */
export function intercept(machine: Machine, onEvent: Machine['onEvent']): Machine {
  return {
    reportsWhenEmpty: machine.reportsWhenEmpty,
    create: (parent, time) => machine.create(parent, time),
    onEvent,
    close: (state, reason, time) => machine.close(state, reason, time),
    isIdle: (state) => machine.isIdle(state),
  }
}

/** Whether an output is an event of its own, and not one that the rule read and passed on. */
export function isDerived(value: unknown, { causes }: Firing): value is object {
  return isObject(value) && !causes.includes(value)
}

export function isObject(value: unknown): value is object {
  return Object(value) === value
}

/** A match's events in declared order. One that a list holds too, such as `first`, counts there. */
function eventsOf(events: unknown, inputs: WeakSet<object>): unknown[] {
  const isList = (part: unknown): part is unknown[] => Array.isArray(part) && !inputs.has(part)
  const parts: unknown[] = isObject(events) ? Object.values(events) : []
  const listed = new Set(parts.filter(isList).flat())
  return parts.flatMap((part) => {
    if (isList(part)) return part
    if (part === undefined || listed.has(part)) return []
    if (isObject(part)) listed.add(part)
    return [part]
  })
}
