/** The machine of `sequence` and `conjunction`: when rounds run, and what follows from them. */
import { Deadlines } from '../engine/deadlines.js'
import { type Machine, report, type Site } from '../engine/machine.js'
import { typesOf } from '../engine/operand.js'
import { type Pattern, toPlan } from './plan.js'
import { after, FIRST_SWEEP, NEVER, remove, type Slot, slotsOf } from './queue.js'
import { type Mode, Search } from './search.js'
import { isPlain, type ShortcutFor } from './shortcut.js'
import { type State, Store } from './store.js'
import { EXHAUSTED } from './trail.js'

interface Found {
  readonly events: Record<string, unknown>
  readonly start: number
  /** Left out where nothing will be done to them. */
  readonly slots: Slot[] | undefined
}

/** `explain` names the events that selection passed over, as far as this many steps find them. */
const TRACE_STEPS = 2000

export function matcher(site: Site, pattern: Pattern, shortcutFor: ShortcutFor): Machine<State> {
  const { budget, trace } = site
  const { consume } = site.settings
  const plan = toPlan(pattern, site.settings)
  const { parts, stages, trailing, deferred, within, emit, mortal } = plan
  const lastParts = stages.at(-1)!.parts
  const timeouts = emit !== 'matches'
  const uses = (consume as { uses?: number } | undefined)?.uses ?? 1
  const needsSlots = consume !== 'none' || timeouts || trace !== undefined
  const hasStepLimits = stages.some(({ lapses }) => lapses.some((span) => span !== within))
  const isStrict = stages.some(({ entry, inner }) => entry.strict || inner.strict)
  const timers = new Deadlines(site, trailing || timeouts ? 'deadline' : 'upkeep', onLapse)
  const store = new Store(site, plan, timers)
  const search = new Search(plan, store, accept)
  const shortcut = isPlain(site, plan) ? shortcutFor({ site, plan, store, keep }) : undefined
  const countsEvents = isStrict || plan.guards.some(({ adjacent }) => adjacent)
  const tests = [...parts, ...plan.negations].map(({ test }) => test)
  const noQueues = [...parts, ...plan.guards.filter(({ marks }) => !marks)].map(() => undefined)
  let found: Found[] = []

  function accept(): void {
    const events: Record<string, unknown> = {}
    const slots: Slot[] | undefined = needsSlots ? [] : undefined
    let start = Infinity
    for (const { index, name, stage } of parts) {
      const bound = search.bound[index]
      if (stage.element.kind === 'many') {
        const members = (bound ?? []) as Slot[]
        search.spend(members.length)
        events[name] = members.map((slot) => (slots?.push(slot), slot.event))
        start = Math.min(start, members[0]?.start ?? start)
      } else if (bound) {
        events[name] = (bound as Slot).event
        start = Math.min(start, (bound as Slot).start)
        slots?.push(bound as Slot)
      }
    }
    search.spend(4)
    found.push({ events, start, slots })
  }

  function prepare(state: State, time: number, phase: number): void {
    search.state = state
    search.now = time
    search.phase = phase
  }

  /** What a search finds; undefined if it ran out of steps. */
  function find(
    mode: Mode,
    begin: number,
    end: number,
    steps = budget.max.steps,
  ): Found[] | undefined {
    found = []
    search.steps = 0
    search.maxSteps = steps
    try {
      search.run(mode, begin, end)
      return found
    } catch (error) {
      return recover(error)
    }
  }

  function recover(error: unknown): undefined {
    if (error !== EXHAUSTED) throw error
    search.bound.length = 0
  }

  /** Runs one round, emits it and consumes. True if it found anything. */
  function round(state: State, begin: number, end: number, time: number, event: unknown): boolean {
    const matches = find('round', begin, end)
    if (!matches) return budget.overflow('steps', event)
    if (matches.length === 0) return false
    if (trace) {
      find('every', begin, end, TRACE_STEPS)
      const others = new Set(found.flatMap((match) => match.slots!))
      for (const match of matches) for (const slot of match.slots!) others.delete(slot)
      for (const slot of others) store.note(state, slot, 'passed-over')
    }
    if (emit !== 'timeouts') {
      const fields = timeouts ? { timedOut: false } : undefined
      for (const { events, start } of matches) report(site, state, events, start, time, fields)
    }
    if (needsSlots) for (const match of matches) for (const slot of match.slots!) use(state, slot)
    if (consume === 'everything') store.clear(state, 'consumed')
    state.probeAt = 0
    return true
  }

  function use(state: State, bound: Slot): void {
    const { consumed, passing } = parts[bound.queue]!
    if (passing && consumed && ++bound.uses === uses) store.note(state, bound, 'consumed')
    const slot = passing ? store.held : bound
    if (!slot) return
    if (!slot.twins) tally(state, slot, consumed)
    else for (const twin of slot.twins) tally(state, twin, consumed)
  }

  function tally(state: State, slot: Slot, consumed: boolean): void {
    slot.reported = true
    if (consumed && slot.queue < parts.length && ++slot.uses >= uses) {
      store.drop(state, slot, 'consumed')
    }
  }

  /** What a first event that was never reported has bound, if it could still be completed. */
  function beginning(slot: Slot): Found | undefined {
    const results = slot.reported ? [] : find('furthest', slot.seq, 0)
    if (!results) budget.overflow('steps', slot.event)
    return results?.[0]
  }

  function timeOut(state: State, { events, start, slots }: Found, time: number): void {
    for (const slot of slots!) for (const twin of slot.twins ?? [slot]) twin.reported = true
    report(site, state, events, start, time, { timedOut: true })
  }

  /** Reports the beginnings that could be completed just before this instant, and now can't. */
  function timeOutSteps(state: State, time: number): void {
    const firsts = parts
      .flatMap(({ stage, index }) => (stage.leading ? slotsOf(state.queues[index]) : []))
      .sort((a, b) => a.seq - b.seq)
    search.phase--
    const before = firsts.map(beginning)
    search.phase++
    for (const [index, slot] of firsts.entries()) {
      // A trailing `not` leaves complete candidates waiting, which bind no beginning.
      if (!before[index] || slot.reported) continue
      const isOver = !trailing && search.hasLapsed(within, slot)
      if (isOver || isDead(slot)) timeOut(state, before[index], time)
    }
  }

  function isDead(slot: Slot): boolean {
    search.steps = 0
    try {
      return !search.run('furthest', slot.seq, 0)
    } catch (error) {
      return recover(error) ?? budget.overflow('steps', slot.event)
    }
  }

  function onLapse(state: State, time: number, slot: Slot): void {
    if (shortcut) {
      store.dropEvent(state, slot, time)
      return shortcut.prune(state)
    }
    const span = parts[slot.queue]!.stage.lapses[slot.lapsed++]!
    if (deferred) return
    store.negates = false
    prepare(state, time, span.inclusive ? 2 : 1)
    if (timeouts && hasStepLimits) timeOutSteps(state, time)
    if (span !== within) store.arm(state, slot)
    else {
      for (let first; (first = store.oldest(state)) && first.seq <= slot.seq;) {
        if (trailing) round(state, first.seq, 0, time, first.event)
        // As things stood just before: a step's own limit may end at this very instant.
        search.phase--
        const begun = timeouts && beginning(first)
        search.phase++
        if (begun) timeOut(state, begun, time)
        store.dropEvent(state, first, time)
      }
      // Events with this same deadline have yet to be reported, so they must not look dead.
      if (timeouts) search.phase--
    }
    prune(state, mortal, span === within ? 'released' : time)
  }

  /** The oldest event can only begin a candidate, so it goes unless it can. */
  function prune(state: State, probe: boolean, fate: 'released' | number): void {
    let oldest
    let spent = (search.steps = 0)
    search.maxSteps = budget.max.steps
    probe &&= state.seq >= state.probeAt
    try {
      while ((oldest = store.oldest(state))) {
        spent = search.steps
        const { leading } = parts[oldest.queue]!.stage
        if (leading && (!probe || search.run('alive', oldest.seq, 0))) break
        store.dropEvent(state, oldest, fate)
      }
    } catch (error) {
      recover(error)
    }
    // Resting in proportion to the cost keeps probes of long lists amortised constant.
    if (probe) state.probeAt = state.seq + ((search.steps - spent) >> 6)
    store.dropGuards(state, oldest?.seq ?? NEVER)
  }

  /** Each time a queue doubles, drops what is dead behind a living oldest event. */
  function sweep(state: State, { queue: index, time }: Slot): void {
    const queue = state.queues[index]!
    const stage = parts[index]?.stage
    if (queue.size < queue.sweepAt || !stage || !(stage.independent || index === 0)) return
    if (stage.element.kind === 'many' || stage.element.kind === 'all') return
    prepare(state, time, 1)
    search.steps = 0
    search.maxSteps = budget.max.steps
    try {
      for (let slot = after(queue, 0); slot; slot = after(queue, slot.seq)) {
        if (!search.isAlive(slot)) store.drop(state, slot, 'released')
      }
    } catch (error) {
      recover(error)
    }
    queue.sweepAt = 2 * queue.size + FIRST_SWEEP
  }

  function keep(state: State, slot: Slot): void {
    store.arm(state, slot)
    if (mortal && !deferred) sweep(state, slot)
  }

  return {
    reportsWhenEmpty: false,
    reusable: true,
    types: trace || countsEvents ? undefined : typesOf(tests),
    create: (parent) => ({ parent, seq: 0, size: 0, queues: noQueues.slice(), probeAt: 0 }),
    onEvent(state, event, time): void {
      if (shortcut?.onEvent(state, event, time)) return
      store.admit(state, event, time)
      const { held, completes, guarded } = store
      if (!held && !completes && !guarded && !(isStrict && state.size > 0)) return
      prepare(state, time, 1)
      const decides = completes && !trailing && !deferred
      const matched = decides && round(state, 0, state.seq, time, event)
      if (decides) {
        for (const { passing, name } of lastParts) {
          if (!passing?.first) continue
          remove(passing, passing.first)
          if (!matched)
            trace?.(state, { kind: 'unused', event, operand: name, reason: 'conditions' })
        }
      }
      if (held?.twins) for (const twin of held.twins) keep(state, twin)
      else if (held) keep(state, held)
      if (!deferred && (matched || guarded || decides || isStrict)) prune(state, mortal, 'released')
    },
    close(state, reason, time): void {
      const oldest = store.oldest(state)
      prepare(state, time, 1)
      if (deferred && oldest && reason !== 'discard') round(state, 0, 0, time, oldest.event)
      store.clear(state, undefined)
    },
    isIdle: (state) => state.size === 0,
  }
}
