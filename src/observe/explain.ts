import type { Policy } from '../engine/operator.js'
import { toFunction } from '../engine/options.js'
import type { Scope } from '../engine/scope.js'
import type { Note } from '../engine/trace.js'
import { locate, type Place } from '../network/origin.js'
import { attach } from './attach.js'
import { isMatch } from './events-in.js'

/** Where and when a decision was made. */
interface Circumstances {
  /** The time of the event or deadline being handled. */
  readonly time: number
  /** For a decision made inside `partitionBy`. */
  readonly key?: unknown
  /** For a decision made inside `categorize`. */
  readonly category?: string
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
        if (run.isLoading) return
        earlier?.(scope, note, name)
        const place = placeOf(scope, 'match' in note ? note.match : undefined)
        if (name !== undefined) place.rule = name
        onDecision({ ...note, time: run.time, ...place } as Decision<E>)
      }
    })
}

/** A match is reported outside its contexts, so it has to say for itself where it was made. */
function placeOf(scope: Scope | undefined, match: unknown): Place & { rule?: string } {
  const own = isMatch(match) ? locate({}, { ...(match as Place), parent: undefined } as Scope) : {}
  return locate(own, scope)
}
