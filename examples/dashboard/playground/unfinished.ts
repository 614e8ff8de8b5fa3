import { asyncScheduler, type OperatorFunction, pipe, tap } from 'rxjs'
import { type Decision, detect, explain } from 'rxjs-cep'
import { diagram } from 'rxjs-cep/testing'
import type { Program } from './program.js'

/** What a rule was still waiting for when its run stopped. */
export interface Unfinished {
  /** Whether the stream ended, and so dropped these. If not, the string merely stops. */
  readonly hasEnded: boolean
  /** For each open window, its end if that is known. */
  readonly windows: readonly (number | undefined)[]
  readonly deadlines: readonly number[]
  /** Whether the rule is deferred to the end of a stream that has none. */
  readonly needsEnd: boolean
}

/** Runs the rule, and follows its windows and deadlines up to the end of the stream. */
export function findUnfinished(
  rule: OperatorFunction<unknown, unknown>,
  { steps, marbles, values = {} }: Program,
): Unfinished {
  const windows = new Map<number, number | undefined>()
  let deadlines: number[] = []
  let hasEnded = false
  let stop = 0

  const follow = (decision: Decision): void => {
    const { kind, window } = decision
    if (hasEnded) {
      // A pattern that decides at the end of the stream has no more need of its deadlines.
      if (kind === 'emitted') deadlines = []
    } else if (kind === 'window-opened') windows.set(window!.start, window!.end)
    else if (kind === 'window-closed' || kind === 'window-discarded') windows.delete(window!.start)
    else if (kind === 'deadline-set') deadlines.push(decision.at)
    else if (kind === 'deadline-met' || kind === 'deadline-cancelled') {
      deadlines.splice(deadlines.indexOf(decision.at), 1)
    }
  }
  const watchEnd = tap({
    complete: () => (hasEnded = true),
    finalize: () => (stop = asyncScheduler.now()),
  })
  diagram(pipe(watchEnd, detect(rule, explain(follow))), marbles, { values })

  // A time window that holds nothing is let go unseen, so only its end tells that it has closed.
  const open = [...windows.values()].filter((end) => end === undefined || end > stop)
  const names = steps.map(([name]) => name)
  const isDeferredToEnd =
    names.includes('deferred') && !names.some((name) => name.endsWith('Window'))
  return { hasEnded, windows: open, deadlines, needsEnd: isDeferredToEnd && !hasEnded }
}
