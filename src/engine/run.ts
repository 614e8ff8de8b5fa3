import { Budget } from './budget.js'
import { type Deadlines, INCLUSIVE_RANK, type Timer } from './deadlines.js'
import { type Description, followed } from './description.js'
import type { Machine } from './machine.js'
import type { Stamp } from './match.js'
import { TimeQueue } from './time-queue.js'
import type { Scope, Trace } from './trace.js'

/** What a run needs from the outside. */
export interface Host {
  emit(value: unknown, stamp: Stamp): void
  /** Runs a task as a step of its own, for what happens between events. */
  step(task: () => void): void
}

/**
 * One subscription's machines and their timer queue. A clock drives it with events in time order,
 * and before each it meets every deadline that is due.
 */
export class Run {
  /** The clock, which becomes `detectedAt`. */
  now = -Infinity
  /** The time of the event or deadline being handled; never after `now`. */
  time = -Infinity
  /** Undefined until the run begins. */
  state: Scope | undefined
  readonly timers: TimeQueue<Timer> = new TimeQueue()
  /** How many of `timers` are not cancelled. */
  pending = 0
  /** Numbers deadlines in order of creation. */
  order = 0
  /** The deadline being met, if any. */
  current: Timer | undefined
  /** Set while deadlines are run out at the end, when recurring ones must not recur. */
  expiring = false
  /** Set once nobody listens. */
  stopped = false

  received = 0
  emitted = 0
  late = 0
  trace: Trace | undefined
  /** Called when the subscription ends, however it ends. */
  readonly cleanups: Set<() => void> = new Set()
  /** Each empties a cache that lies within the state, and is not worth saving. */
  readonly caches: (() => void)[] = []
  /** Plain operators that have yet to complete; the output waits for them. */
  unfinished = 0

  /** These two are in order of compilation, which is the same for every run of a rule. */
  readonly owners: Deadlines<Scope, unknown>[] = []
  readonly budgets: Budget[] = []
  /** By name, what is known about events apart from them. A checkpoint saves it for those it holds. */
  readonly tables: Map<string, WeakMap<object, unknown>> = new Map()
  readonly compiled: boolean = false
  readonly machine: Machine
  /** No deadline is earlier than this. */
  #due = Infinity

  constructor(
    readonly description: Description,
    readonly host: Host,
  ) {
    for (const attach of description.attachments) attach(this)
    const { trace } = this
    const { settings } = description
    const emit = (scope: Scope | undefined, output: unknown, match: Stamp): void => {
      this.emitted++
      trace?.(scope, { kind: 'emitted', output, match })
      host.emit(output, match)
    }
    const budget = new Budget(settings.limits, trace)
    this.budgets.push(budget)
    const out = { emit, settle(): void {} }
    this.machine = followed(description).compile({
      run: this,
      out,
      settings,
      budget,
      trace,
      stage: 0,
    })
    this.compiled = true
  }

  begin(time: number): Scope {
    return (this.state ??= this.machine.create(undefined, (this.time = time)))
  }

  deliver(event: unknown, time: number): void {
    const state = this.state ?? this.begin(time)
    this.advance(time, false)
    this.time = time
    this.trace?.(undefined, { kind: 'received', event })
    this.machine.onEvent(state, event, time)
    // What the event made due at once must not wait for the next one.
    this.advance(time, false)
  }

  /** Meets the deadlines up to `time`; inclusive ones at `time` only if it has `passed`. */
  advance(time: number, passed: boolean): void {
    while (time >= this.#due && !this.stopped) {
      const timer = this.next()
      if (!timer || timer.at > time) return
      if (timer.at === time && timer.rank >= INCLUSIVE_RANK && !passed) return
      this.#meet(timer)
    }
  }

  /** Ends the run at `time`, or, to `expire`, after every deadline that is still pending. */
  end(time: number, expire: boolean): void {
    if (!this.state) return
    this.advance(time, true)
    this.time = time
    this.expiring = expire
    this.runOut()
    this.machine.close(this.state, expire ? 'window' : 'end', this.time)
  }

  /** At the end of input, meets what is due or, while expiring, all but upkeep. */
  runOut(): void {
    this.advance(this.time, true)
    for (let timer; this.expiring && !this.stopped && (timer = this.next());) {
      if (timer.owner.role === 'upkeep') this.unschedule(timer)
      else this.#meet(timer)
    }
  }

  /** The earliest pending deadline. */
  next(): Timer | undefined {
    let timer
    while ((timer = this.timers.peek()) && !timer.state) this.timers.shift(timer)
    this.#due = timer ? timer.at : Infinity
    return timer
  }

  schedule(timer: Timer): void {
    this.pending++
    this.timers.push(timer)
    if (timer.at < this.#due) this.#due = timer.at
  }

  unschedule(timer: Timer): void {
    timer.state = undefined
    // Cancelled timers stay queued until they outnumber the others, so cancelling is cheap.
    if (this.timers.size > 4 * --this.pending + 256) {
      this.timers.reset(this.timers.items().filter((other) => other.state))
    }
  }

  #meet(timer: Timer): void {
    const state = timer.state!
    timer.state = undefined
    this.pending--
    this.timers.shift(timer)
    if (timer.at > this.time) this.time = timer.at
    if (timer.at > this.now) this.now = timer.at
    this.current = timer
    timer.owner.meet(state, timer)
    this.current = undefined
  }
}
