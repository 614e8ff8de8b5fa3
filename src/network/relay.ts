/**
 * The machine of `network` and `andThen`. A derived event is never handed on by a call: it waits in
 * the timer queue, at its reader's stage. So at one instant each rule runs only after all the rules
 * that it reads, and what is in flight is saved like any deadline.
 */
import { Budget } from '../engine/budget.js'
import { Deadlines, INCLUSIVE_RANK, type Timer } from '../engine/deadlines.js'
import { followed } from '../engine/description.js'
import { CepError, show } from '../engine/errors.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import type { Stamp } from '../engine/match.js'
import type { Scope, Trace } from '../engine/trace.js'
import { type Member, patternOf, type Plan } from './plan.js'

interface State extends Scope {
  /** One for each member. */
  readonly instances: Scope[]
  pending: Set<Timer<Delivery>> | undefined
  /** How many members have been closed, or are being closed. */
  closed: number
}

/** A derived event on its way to one reader. */
interface Delivery {
  readonly reader: number
  readonly event: unknown
  readonly began: number
  /** Whether it stems from the end of a window, and so belongs to the instant before. */
  readonly isResult: boolean
  /** Whether it waits for a later time, and so counts in the reader's budget. */
  readonly isHeld: boolean
}

interface Stage {
  readonly machine: Machine
  readonly site: Site
  readonly derived: Deadlines<State, Delivery>
  readonly results: Deadlines<State, Delivery>
}

/** Passes a member's output out of the network. */
export type Release = (scope: Scope | undefined, value: unknown, stamp: Stamp, by: Member) => void

export function relay(site: Site, plan: Plan, release: Release): Machine<State> {
  const { run, out } = site
  const followers = plan.reduce((all, { rule }) => ({ ...rule.followers, ...all }), {
    ...site.followers,
  })
  const isFollowed = Object.keys(followers).length > 0
  const sourceReaders = placesOf(plan, (member) => member.readsSource)
  /** When the event being handled began. */
  let began = 0
  let depth = site.stage
  const stages = plan.map(compile)

  function compile(member: Member, place: number): Stage {
    const { name, inputs, isOutput } = member
    const rule = followed(member.rule, followers, name)
    const readers = placesOf(plan, (other) => other.inputs.includes(place))
    const trace = site.trace && named(site.trace, name ?? patternOf(rule), name === undefined)
    const budget = new Budget(rule.settings.limits ?? site.settings.limits, trace)
    if (!run.compiled) run.budgets.push(budget)
    const outlet: Outlet<State> = {
      emit(state, value, stamp): void {
        if (!isOutput) trace?.(state, { kind: 'emitted', output: value, match: stamp })
        for (const reader of readers) send(state, reader, value, stamp)
        if (isOutput) release(state.parent, value, stamp, member)
      },
      settle: (state) => out.settle(state.parent),
    }
    const hasIntervals =
      (member.readsSource && site.startOf) || inputs.some((input) => plan[input]!.rule.intervals)
    const inner: Site = {
      ...site,
      out: outlet,
      settings: rule.settings,
      budget,
      trace,
      stage: depth,
      followers,
      startOf: hasIntervals ? () => began : undefined,
    }
    depth += rule.stages
    // Deliveries are deadlines of the network's own instance, so they settle through its outlet.
    const own: Site = { ...inner, out }
    const derived = new Deadlines(own, 'derived', receive)
    const results = rule.windowed ? new Deadlines(own, 'result', receive) : derived
    return { machine: rule.compile(inner), site: inner, derived, results }
  }

  function send(state: State, reader: number, event: unknown, stamp: Stamp): void {
    if (reader < state.closed) tooLate(event)
    if (isFollowed && Object(event) !== event) untraceable(event)
    const stage = stages[reader]!
    const isHeld = stamp.time > run.time
    if (isHeld && !stage.site.budget.hold(event)) return
    const isResult = !isHeld && endsWindow(run.current)
    const start = (stamp.interval as { start: number } | undefined)?.start ?? stamp.time
    const delivery: Delivery = { reader, event, began: start, isResult, isHeld }
    const queue = isResult ? stage.results : stage.derived
    const timer = queue.set(state, isHeld ? stamp.time : run.time, false, delivery)!
    ;(state.pending ??= new Set()).add(timer)
  }

  /** The run's current timer is the delivery's own. */
  function receive(state: State, at: number, delivery: Delivery): void {
    const { machine, site: inner } = stages[delivery.reader]!
    retire(state, run.current as Timer<Delivery>)
    began = delivery.began
    inner.trace?.(state, { kind: 'received', event: delivery.event })
    machine.onEvent(state.instances[delivery.reader]!, delivery.event, at)
  }

  function retire(state: State, timer: Timer<Delivery>): void {
    state.pending!.delete(timer)
    if (timer.data.isHeld) stages[timer.data.reader]!.site.budget.events--
  }

  /** Hands a closing reader what is due. What lies ahead ends like any other pending deadline. */
  function flush(state: State, reader: number, discard: boolean): void {
    const { derived, site: inner } = stages[reader]!
    const { current } = run
    const timers = [...(state.pending ?? [])].filter(({ data }) => data.reader === reader)
    for (const timer of timers.sort((a, b) => a.at - b.at || a.rank - b.rank)) {
      derived.cancel(timer)
      if (discard || timer.at > run.time) {
        retire(state, timer)
        inner.trace?.(state, { kind: 'suppressed', match: timer.data.event, policy: 'occursAt' })
      } else receive(state, timer.at, (run.current = timer).data)
    }
    run.current = current
  }

  return {
    reportsWhenEmpty: stages.some(({ machine }) => machine.reportsWhenEmpty),
    create(parent, time): State {
      const state: State = { parent, instances: [], pending: undefined, closed: 0 }
      for (const { machine } of stages) state.instances.push(machine.create(state, time))
      return state
    },
    onEvent(state, event, time): void {
      began = site.startOf ? site.startOf(event) : time
      for (const reader of sourceReaders) {
        stages[reader]!.machine.onEvent(state.instances[reader]!, event, time)
      }
    },
    close(state, reason, time): void {
      const isEndOfInput =
        !run.current && (reason === 'end' || (reason === 'window' && run.expiring))
      const before = run.time
      stages.forEach(({ machine }, place) => {
        if (isEndOfInput && state.pending?.size) run.runOut()
        flush(state, place, reason === 'discard')
        state.closed = place + 1
        machine.close(state.instances[place]!, reason, run.time > before ? run.time : time)
      })
      // Other keys and windows have yet to close at the same time as this one did.
      run.time = before
    },
    isIdle(state): boolean {
      if (state.closed > 0 || state.pending?.size) return false
      for (let place = 0; place < stages.length; place++) {
        if (!stages[place]!.machine.isIdle(state.instances[place]!)) return false
      }
      return true
    },
  }
}

function placesOf(plan: Plan, test: (member: Member) => boolean): number[] {
  return plan.flatMap((member, place) => (test(member) ? [place] : []))
}

/** An inclusive window holds the instant at which it ends, so its result is like any other event. */
function endsWindow(timer: Timer | undefined): boolean {
  const role = timer?.owner.role
  return role === 'window'
    ? timer!.rank < INCLUSIVE_RANK
    : (role === 'result' || role === 'derived') && (timer!.data as Delivery).isResult
}

/** A chain only lends a name to notes that have none. */
function named(trace: Trace, name: string, isChain: boolean): Trace {
  return (scope, note, inner) =>
    trace(scope, note, inner === undefined ? name : isChain ? inner : `${name}/${inner}`)
}

function tooLate(event: unknown): never {
  throw new CepError(
    'hosted',
    `A plain operator emitted after its input had ended and the next rule had closed. Move what waits (delay, a promise) into the pipe, between two rules. Event: ${show(event)}`,
    event,
  )
}

function untraceable(event: unknown): never {
  throw new CepError(
    'invalid',
    `A rule hands ${show(event)} to the next, and only an object can carry lineage or certainty. Derive an object, such as { value }.`,
    event,
  )
}
