/** What `maxMatches` and `cooldown` share: they let some of a rule's matches out, and not others. */
import { identify } from '../contexts/key.js'
import type { OpenEndedWindow } from '../contexts/windows.js'
import type { Description } from '../engine/description.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import type { Stamp } from '../engine/match.js'
import { type Policy, wrapper } from '../engine/operator.js'
import type { Scope } from '../engine/trace.js'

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
}

export function gate<E, Memory>(
  name: string,
  options: unknown,
  compileGate: (site: Site) => Gate<Memory>,
): Policy<E> {
  return wrapper(name, options, (rule) => ({
    compile: (site) => compile(site, rule, name, compileGate(site)),
  }))
}

/** Whether a rule can clear its alarms. If not, remembering them would be a leak. */
function canClear({ hosted, options, inner }: Description): boolean {
  return hosted || (options as { emit?: unknown })?.emit === 'changes' || inner.some(canClear)
}

/** One gate may serve the alarms of many keys, categories and windows. */
function alarmOf({ key = null, category = null, window }: Stamp): unknown {
  return identify([key, category, (window as OpenEndedWindow | undefined)?.start ?? null])
}

function compile<Memory>(
  site: Site,
  rule: Description,
  policy: string,
  gate: Gate<Memory>,
): Machine<Gated<Memory>> {
  const { out } = site
  const clears = canClear(rule)
  // On wall time, a plain operator may still emit after its window has closed.
  const outlives = rule.hosted && !site.run.description.clock

  function passes(state: Gated<Memory>, stamp: Stamp): boolean {
    if (clears && stamp.state === 'cleared') return state.raised?.delete(alarmOf(stamp)) ?? false
    if (!gate.admits(state, stamp)) return false
    if (clears && stamp.state === 'raised') (state.raised ??= new Set()).add(alarmOf(stamp))
    return true
  }

  const outlet: Outlet<Gated<Memory>> = {
    emit(state, value, stamp): void {
      if (passes(state, stamp)) out.emit(state.parent, value, stamp)
      else site.trace?.(state, { kind: 'suppressed', match: stamp, policy })
    },
    settle: (state) => out.settle(state.parent),
  }
  const inner = rule.compile({ ...site, out: outlet })
  return {
    reportsWhenEmpty: inner.reportsWhenEmpty,
    create(parent, time): Gated<Memory> {
      const state = { parent, inner: parent, memory: undefined, raised: undefined } as Gated<Memory>
      state.inner = inner.create(state, time)
      return state
    },
    onEvent: (state, event, time) => inner.onEvent(state.inner, event, time),
    close(state, reason, time): void {
      inner.close(state.inner, reason, time)
      gate.close?.(state)
    },
    isIdle: (state) => state.memory === undefined && !outlives && inner.isIdle(state.inner),
  }
}
