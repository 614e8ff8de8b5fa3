import { CepError } from '../engine/errors.js'

/** Where one rule's checkpoint is kept. Either method may return a promise. */
export interface CheckpointStore {
  /** Names the place in error messages. */
  readonly name: string
  /** The text last saved, or `undefined` if there is none. */
  load(): string | undefined | Promise<string | undefined>
  /** Replaces the text, wholly or not at all. It is never called while an earlier call is under way. */
  save(text: string): void | Promise<void>
}

/** An error for whatever a store threw. */
export function storeFailure(store: CheckpointStore, verb: string, cause: unknown): CepError {
  if (cause instanceof CepError) return cause
  const reason = cause instanceof Error ? cause.message : String(cause)
  const message = `The checkpoint in ${store.name} could not be ${verb}, and was left as it is: ${reason}`
  return new CepError('storage', message, undefined, { cause })
}

/** Runs a task and goes on with its outcome: at once if it is synchronous, else in the promise returned. */
export function attempt<T>(
  task: () => T | Promise<T>,
  onResult: (result: T) => void,
  onFailure: (cause: unknown) => void,
): Promise<void> | undefined {
  let result
  try {
    result = task()
  } catch (cause) {
    onFailure(cause)
    return undefined
  }
  const isPending = typeof (result as Partial<Promise<T>> | undefined)?.then === 'function'
  if (isPending) return Promise.resolve(result).then(onResult, onFailure)
  onResult(result as T)
  return undefined
}
