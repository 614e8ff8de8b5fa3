import { type Handler, reject, show } from '../../engine/errors.js'
import type { Site } from '../../engine/machine.js'
import type { Scope } from '../../engine/trace.js'

/** Sets aside an event that a pattern can't use. */
export function setAside(
  { trace }: Site,
  scope: Scope,
  onInvalid: Handler<unknown> | undefined,
  event: unknown,
  problem: string,
): void {
  const message = `${problem}, or pass onInvalid.`
  trace?.(scope, { kind: 'invalid', event, message })
  reject(onInvalid, 'invalid', message, event)
}

/** The problem with a `value` that is not what the pattern needs. */
export function badValue(value: unknown, wanted = 'a finite number'): string {
  return `the value is ${show(value)}. Return ${wanted}, leave such events out with of`
}
