/** What `maxMatches` and `cooldown` share: they let some of a rule's matches out, and not others. */
import type { OpenEndedWindow } from '../contexts/windows.js'
import { compile, type Definition, type Description } from '../engine/description.js'
import { isHosted, type Shell } from '../engine/hosted.js'
import { identify } from '../engine/key.js'
import type { Machine } from '../engine/machine.js'
import type { Stamp } from '../engine/match.js'
import { type Policy, wrapper } from '../engine/operator.js'
import { type Port, through } from '../engine/port.js'
import type { Form } from '../engine/saving.js'
import type { Scope } from '../engine/scope.js'

export interface Gated<Memory> extends Scope {
  inner: Scope
  /** What the gate knows of earlier matches. While there is any, the instance is not idle. */
  memory: Memory | undefined
  /** The alarms that were let out and are not yet cleared. */
  raised: Set<unknown> | undefined
}

export interface Gate<Memory> {
  /** Decides on one match, and remembers it if need be. */
  admits(state: Gated<Memory>, stamp: Stamp): boolean
  close?(state: Gated<Memory>): void
  save(memory: Memory): Form
  load(state: Gated<Memory>, form: Form): Memory
}

/** `raised` is the number of a kept Set. */
type GateForm = [inner: Form, memory: Form, raised: number | null]

export function gate<E, Memory>(
  definition: Definition,
  compileGate: (port: Port) => Gate<Memory>,
): Policy<E> {
  return wrapper('filter', definition, (port, settings, rule) =>
    gateMachine(port, settings, rule, definition.name, compileGate(port)),
  )
}

/** Whether a rule can clear its alarms. If not, remembering them would be a leak. */
function canClear(rule: Description): boolean {
  const { emit } = (rule.options ?? {}) as { emit?: unknown }
  return emit === 'changes' || isHosted(rule) || rule.inner.some(canClear)
}

/** One gate may serve the alarms of many keys, categories and windows. */
function alarmOf({ key = null, category = null, window }: Stamp): unknown {
  return identify([key, category, (window as OpenEndedWindow | undefined)?.start ?? null])
}

function gateMachine<Memory>(
  port: Port,
  settings: { readonly shell?: Shell },
  rule: Description,
  policy: string,
  gate: Gate<Memory>,
): Machine<Gated<Memory>, GateForm> {
  const { out } = port
  const clears = canClear(rule)
  // On wall time, a plain operator may still emit after its window has closed.
  const outlives = isHosted(rule) && !settings.shell?.isOnEventTime

  function passes(state: Gated<Memory>, stamp: Stamp): boolean {
    if (clears && stamp.state === 'cleared') return state.raised?.delete(alarmOf(stamp)) ?? false
    if (!gate.admits(state, stamp)) return false
    if (clears && stamp.state === 'raised') (state.raised ??= new Set()).add(alarmOf(stamp))
    return true
  }

  const inward = through<Gated<Memory>>(
    port,
    (state, value, stamp) => {
      if (passes(state, stamp)) out.emit(state.parent, value, stamp)
      else port.trace?.(state, { kind: 'suppressed', match: stamp, policy })
    },
    (state) => out.settle(state.parent),
  )
  const inner = compile(rule, inward, settings)

  function blank(parent: Scope): Gated<Memory> {
    return { parent, unit: parent.unit, inner: parent, memory: undefined, raised: undefined }
  }

  return {
    reportsWhenEmpty: inner.reportsWhenEmpty,
    create(parent, time): Gated<Memory> {
      const state = blank(parent)
      state.inner = inner.create(state, time)
      return state
    },
    onEvent: (state, event, time) => inner.onEvent(state.inner, event, time),
    close(state, reason, time, loss): void {
      inner.close(state.inner, reason, time, loss)
      gate.close?.(state)
    },
    isIdle: (state) => state.memory === undefined && !outlives && inner.isIdle(state.inner),
    save: (state, writer) => [
      inner.save(state.inner, writer),
      state.memory === undefined ? null : gate.save(state.memory),
      state.raised?.size ? writer.keep(state.raised) : null,
    ],
    load(parent, [form, memory, raised], reader): Gated<Memory> {
      const state = blank(parent)
      state.inner = inner.load(state, form, reader)
      if (memory !== null) state.memory = gate.load(state, memory)
      if (raised !== null) state.raised = reader.take(raised) as Set<unknown>
      return state
    },
  }
}
