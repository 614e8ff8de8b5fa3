import { type Handler, reject } from './errors.js'
import type { Scope } from './scope.js'
import type { Trace } from './trace.js'

/** Who is told of what a rule does, apart from its subscriber. */
export interface Reporter {
  /** Takes notes for `explain`. Call it as `trace?.(…)`, so that an untraced rule builds none. */
  readonly trace: Trace | undefined
  /** Takes every event that is set aside, beside any handler of the rule's own, as a queue of dead letters does. */
  readonly onSetAside: Handler<unknown> | undefined
}

/** Hands an event that the rule can't use to whoever takes it. If nobody does, the stream fails. */
export function setAside(
  { trace, onSetAside }: Reporter,
  scope: Scope | undefined,
  handler: Handler<unknown> | undefined,
  kind: 'late' | 'invalid' | 'overflow',
  message: string,
  event: unknown,
): void {
  trace?.(scope, { kind, event, message })
  if (onSetAside) reject(onSetAside, kind, message, event)
  if (handler || !onSetAside) reject(handler, kind, message, event)
}
