import { defer, fromEvent, map, merge, type Observable, of, take, tap, timeout } from 'rxjs'
import type { Choices } from './choices.js'
import type { Outcome } from './run.js'
import { DO_LESS } from './sentences.js'

const PATIENCE_SECONDS = 20

const TOO_SLOW: Outcome = {
  error: `The run was stopped after ${PATIENCE_SECONDS} seconds. ${DO_LESS}`,
}
const BROKEN: Outcome = { error: 'The page could not run the rule. Reload it to try again.' }

let idle: Worker | undefined

/** Runs a rule in a worker, so that a costly one can't freeze the page. Unsubscribing stops it. */
export function runInBackground(choices: Choices): Observable<Outcome> {
  return defer(() => {
    const worker = idle ?? new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })
    idle = undefined
    worker.postMessage(choices)
    const answer = fromEvent<MessageEvent<Outcome>>(worker, 'message').pipe(
      map(({ data }) => data),
      tap(() => (idle = worker)),
    )
    return merge(answer, fromEvent(worker, 'error').pipe(map(() => BROKEN))).pipe(
      take(1),
      timeout({ first: PATIENCE_SECONDS * 1000, with: () => of(TOO_SLOW) }),
      tap({ finalize: () => worker !== idle && worker.terminate() }),
    )
  })
}
