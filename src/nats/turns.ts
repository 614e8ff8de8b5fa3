const GAP_MS = 2

/** Runs a task that blocks the thread, once those before it are done. */
export type InTurn = <T>(task: () => T | Promise<T>) => Promise<T>

/**
 * Lets the event loop run between long tasks. Back to back, their pauses would add up until
 * requests timed out and the lease lapsed.
 */
export function turns(): InTurn {
  let latest: Promise<unknown> = Promise.resolve()
  return (task) => {
    const result = latest.then(() => new Promise((wake) => setTimeout(wake, GAP_MS))).then(task)
    latest = result.catch(() => {})
    return result
  }
}
