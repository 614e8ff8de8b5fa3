/**
 * Hosts a plain RxJS operator as a machine: each instance is a subscription to it, fed by a Subject.
 * What it emits is collected while it runs and passed on afterwards, so no code outside it ever
 * runs inside it.
 */
import {
  ignoreElements,
  Observable,
  type OperatorFunction,
  Subject,
  type Subscriber,
  tap,
} from 'rxjs'
import { Budget } from './budget.js'
import { Deadlines } from './deadlines.js'
import { type Description, describePattern } from './description.js'
import { CepError, refuse } from './errors.js'
import type { CloseReason, Machine, Site } from './machine.js'
import type { Stamp } from './match.js'
import type { Scope } from './trace.js'

export const nesting: {
  /** The instance whose operator is running now, so that a pattern inside it can find its clock. */
  host?: Instance | undefined
  /** Set while a rule on wall time subscribes to its source. */
  onWallTime?: boolean | undefined
} = {}

/** Matches of patterns inside a hosted operator; they are still matches when they come out. */
export const nestedMatches: WeakSet<object> = new WeakSet()

function notSynchronous(): never {
  throw new CepError(
    'hosted',
    'A plain operator under eventTime must be synchronous. Move what waits (delay, debounceTime, a promise, another stream) out of detect.',
  )
}

class Instance implements Scope {
  readonly #input = new Subject<unknown>()
  readonly #stop: () => void
  readonly #outcomes: (() => void)[] = []
  #running = false
  #finished = false
  #closing: CloseReason = 'end'

  constructor(
    readonly parent: Scope | undefined,
    private readonly start: number,
    private readonly site: Site,
    operator: OperatorFunction<unknown, unknown>,
  ) {
    const { run } = site
    let unsubscribe: (() => void) | undefined
    this.#stop = () => {
      this.#finished = true
      if (run.cleanups.delete(this.#stop)) run.unfinished--
      unsubscribe?.()
    }
    run.cleanups.add(this.#stop)
    run.unfinished++
    const input = new Observable((subscriber) => {
      // A pattern that starts between events has found no host, and so not the event clock.
      if (nesting.onWallTime && this.#isAstray()) notSynchronous()
      return this.#input.subscribe(subscriber)
    })
    this.#inside(() => {
      const subscription = operator(input).subscribe({
        next: (value) => this.#outcome(this.#isAstray() ? notSynchronous : () => this.#emit(value)),
        error: (error: unknown) =>
          this.#outcome(() => {
            throw error
          }),
        complete: () => this.#outcome(this.#stop),
      })
      unsubscribe = () => subscription.unsubscribe()
    })
  }

  feed(event: unknown): void {
    this.#enter(() => this.#input.next(event))
  }

  close(reason: CloseReason): void {
    this.#closing = reason
    if (reason === 'discard') this.#stop()
    else this.#enter(() => this.#input.complete())
    if (!this.#finished && this.site.run.description.clock) notSynchronous()
  }

  /** Passes on what the operator did on subscription, which `create` may not do itself. */
  flush(): void {
    for (const outcome of this.#outcomes.splice(0)) if (!this.#finished) outcome()
  }

  hasOutcomes(): boolean {
    return this.#outcomes.length > 0
  }

  /** Runs a pattern inside the operator on the event clock; false if it needs no help. */
  mount(rule: Description, source: Observable<unknown>, subscriber: Subscriber<unknown>): boolean {
    const { run, trace } = this.site
    if (rule.clock || !run.description.clock) return false
    if (rule.attachments.length > 0) refuse(`Move explain and monitor out of the plain operator.`)
    const outputs: unknown[] = []
    const emit = (_: unknown, value: unknown, stamp: Stamp): void => {
      if (value === stamp) nestedMatches.add(stamp)
      outputs.push(value)
    }
    const settle = (): void =>
      this.#enter(() => outputs.splice(0).forEach((value) => subscriber.next(value)))
    const { settings } = rule
    const budget = settings.limits ? new Budget(settings.limits, trace) : this.site.budget
    const machine = rule.compile({ ...this.site, settings, budget, out: { emit, settle } })
    let state: Scope | undefined = machine.create(this, run.time)
    const close = (reason: CloseReason): void => {
      if (state) machine.close(state, reason, run.time)
      state = undefined
    }
    const step = (task: () => void): void => {
      if (!this.#running) notSynchronous()
      task()
      settle()
    }
    subscriber.add(() => close('discard'))
    source
      .pipe(
        tap({
          next: (event) => step(() => state && machine.onEvent(state, event, run.time)),
          complete: () => step(() => close(this.#closing)),
        }),
        ignoreElements(),
      )
      .subscribe(subscriber)
    return true
  }

  #emit(value: unknown): void {
    const { run, out } = this.site
    const { time, now } = run
    const stamp = nestedMatches.delete(value as object)
      ? (value as Stamp)
      : { events: {}, start: this.start, end: time, time, detectedAt: now }
    out.emit(this.parent, value, stamp)
  }

  /** Whether the operator is acting between events, where the event clock has no time to give. */
  #isAstray(): boolean {
    return !this.#running && !!this.site.run.description.clock
  }

  #outcome(outcome: () => void): void {
    this.#outcomes.push(outcome)
    if (!this.#running) this.site.run.host.step(() => this.flush())
  }

  #enter(task: () => void): void {
    if (this.#running) return task()
    this.#inside(task)
    this.flush()
  }

  #inside(task: () => void): void {
    const outer = nesting.host
    nesting.host = this
    this.#running = true
    try {
      task()
    } finally {
      this.#running = false
      nesting.host = outer
    }
  }
}

export function describeHosted(operator: OperatorFunction<unknown, unknown>): Description {
  const compile = (site: Site): Machine<Instance> => {
    const untraced = { ...site, trace: undefined }
    const starts = new Deadlines<Instance>(untraced, 'deadline', (instance) => instance.flush())
    return {
      reportsWhenEmpty: false,
      create(parent, time): Instance {
        const instance = new Instance(parent, time, site, operator)
        if (instance.hasOutcomes()) starts.set(instance, site.run.time, false, undefined)
        return instance
      },
      onEvent: (instance, event) => instance.feed(event),
      close: (instance, reason) => instance.close(reason),
      isIdle: () => false,
    }
  }
  return describePattern('a plain RxJS operator', undefined, compile, { hosted: true })
}
