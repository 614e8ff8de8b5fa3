/**
 * A machine is the code of one pattern, context or policy. It is compiled once per subscription
 * and serves every instance (each key, each window), so all that changes lives in the instance's
 * state: plain objects, arrays, Maps and Sets, with no functions, classes or long chains, which is
 * what a checkpoint can save. A machine is synchronous, imports no RxJS and reads no clock.
 */
import type { Budget, Limits } from './budget.js'
import type { Followers } from './description.js'
import type { Stamp } from './match.js'
import type { Run } from './run.js'
import type { Scope, Trace } from './trace.js'

/**
 * Why an instance ends. On `'window'` its enclosing window is over: it reports what was deferred,
 * and closes its own windows likewise. `'end'` is the source's completion, which is the same for a
 * pattern but discards unfinished windows. On `'discard'` nothing is reported.
 */
export type CloseReason = 'window' | 'end' | 'discard'

export interface Machine<State extends Scope = Scope> {
  /** Whether an instance that never sees an event can emit, so that empty windows must exist. */
  readonly reportsWhenEmpty: boolean
  /** If set, events of other types make no difference, and need not be delivered. */
  readonly types?: readonly string[] | undefined
  /** Whether an idle instance may stand in for a new one, however much later. */
  readonly reusable?: boolean
  /** Starts an instance at `time`. It may set deadlines, but not emit. */
  create(parent: Scope | undefined, time: number): State
  onEvent(state: State, event: unknown, time: number): void
  /** Ends an instance: it cancels its deadlines and gives back its budget. */
  close(state: State, reason: CloseReason, time: number): void
  /** Whether a new instance would do as well. An idle one holds no deadline and no budget, and is dropped unclosed. */
  isIdle(state: State): boolean
}

/** The way out of a machine. `scope` is the `parent` that the instance was created with. */
export interface Outlet<Parent extends Scope | undefined = Scope | undefined> {
  emit(scope: Parent, value: unknown, stamp: Stamp): void
  /** The instance was changed by a deadline, not by a call from its context, and may now be idle. */
  settle(scope: Parent): void
}

/** How one operand's event is chosen among candidates. */
export type Selector =
  | 'first'
  | 'last'
  | 'each'
  | { readonly rank: <T extends { event: unknown }>(held: T[]) => T[]; readonly take: number }

export type Consumption = 'matched' | 'none' | 'everything' | readonly string[] | { uses: number }

/** What policies say about a rule. They gather on its description and reach its machines here. */
export interface Settings {
  readonly select?: Selector | Readonly<Record<string, Selector>>
  readonly consume?: Consumption
  readonly deferred?: boolean
  readonly limits?: Limits<unknown>
}

/** Where a machine is compiled. A context passes a copy inward, with its own outlet. */
export interface Site {
  readonly run: Run
  readonly out: Outlet
  readonly settings: Settings
  readonly budget: Budget
  readonly trace: Trace | undefined
  /** The rule's depth in a chain of rules; at one instant, earlier stages run first. */
  readonly stage: number
  /** Whether matches should list every event behind them, even where that costs more. */
  readonly collect?: boolean
  readonly followers?: Followers | undefined
  /** Set where the events are intervals: when the event being handled began. */
  readonly startOf?: ((event: unknown) => number) | undefined
}

/** Emits a match from an instance of a pattern; `fields` are the pattern's own, such as `value`. */
export function report(
  { run, out }: Site,
  state: Scope,
  events: unknown,
  start: number,
  end: number,
  fields?: object,
): void {
  const match: Stamp = { events, start, end, time: end, detectedAt: run.now }
  if (fields) Object.assign(match, fields)
  out.emit(state.parent, match, match)
}
