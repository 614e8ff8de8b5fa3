import type { Policy } from '../engine/operator.js'
import { toFunction } from '../engine/options.js'
import type { Note, Scope } from '../engine/trace.js'
import { attach } from './attach.js'

/** Where and when a decision was made. */
interface Circumstances {
  /** The time of the event or deadline being handled. */
  readonly time: number
  /** The key or category, for a decision made inside `partitionBy` or `categorize`. */
  readonly key?: unknown
  /** The innermost window, as it stood then. */
  readonly window?: { readonly start: number; readonly end?: number }
  /** The rule's name, in a network. */
  readonly rule?: string
}

/** One decision of a rule; `kind` says which. */
export type Decision<E = unknown> = Readonly<Note<E>> & Circumstances

/**
 * Reports each decision of a rule as it is made: what every event fitted and what became of it,
 * and each window, deadline and match.
 *
 *     detect(rule, explain((decision) => { if (decision.kind === 'expired') log(decision.event) }))
 *     detect(rule, explain(journal({ print: console.log })))      // as sentences
 *
 * It covers the whole rule wherever it stands in `detect`, and changes no match. A rule without it
 * builds no decisions.
 */
export function explain<E>(onDecision: (decision: Decision<NoInfer<E>>) => void): Policy<E> {
  toFunction(onDecision, 'explain: the argument')
  return (rule) =>
    attach(rule, 'explain', (run) => {
      const earlier = run.trace
      run.trace = (scope, note, name) => {
        earlier?.(scope, note, name)
        const decision = { ...note, time: run.time, ...locate(scope) }
        onDecision((name === undefined ? decision : { ...decision, rule: name }) as Decision<E>)
      }
    })
}

function locate(scope: (Scope & { key?: unknown; window?: unknown }) | undefined): object {
  const place: { key?: unknown; window?: object } = {}
  for (; scope; scope = scope.parent) {
    if (scope.key !== undefined && place.key === undefined) place.key = scope.key
    if (scope.window) place.window ??= { ...scope.window }
  }
  return place
}
