import type { Observable } from 'rxjs'

/** Subscribes, and keeps what comes. */
export function watch<A>(stream: Observable<A>) {
  const run = {
    outputs: [] as A[],
    error: undefined as Error | undefined,
    isComplete: false,
    stop: () => subscription.unsubscribe(),
  }
  const subscription = stream.subscribe({
    next: (output) => run.outputs.push(output),
    error: (error: Error) => (run.error = error),
    complete: () => (run.isComplete = true),
  })
  return run
}
