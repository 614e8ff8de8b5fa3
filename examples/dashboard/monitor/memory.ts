import { fromEvent, ignoreElements, merge, type Observable, Subject, tap } from 'rxjs'
import type { CheckpointStore } from 'rxjs-cep'

const PREFIX = 'rxjs-cep monitor: '

/** A page that is hidden may be discarded without any further event. */
export const pageHides = merge(
  fromEvent(window, 'pagehide'),
  fromEvent(document, 'visibilitychange'),
)

/** What a live feed keeps across a reload. Session storage gives each tab its own. */
export class Memory {
  readonly #checkpoints = new Subject<void>()

  read<Value>(name: string): Value | undefined {
    const text = sessionStorage.getItem(PREFIX + name)
    return text === null ? undefined : (JSON.parse(text) as Value)
  }

  write(name: string, value: unknown): void {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value))
  }

  store(name: string): CheckpointStore {
    return {
      name,
      load: () => this.read<string>(name),
      save: (text) => {
        this.write(name, text)
        this.#checkpoints.next()
      },
    }
  }

  /** Saves a value with every checkpoint, so that the two agree, and also on leaving. */
  keep(name: string, valueOf: () => unknown): Observable<never> {
    const save = (): void => this.write(name, valueOf())
    return merge(pageHides, this.#checkpoints).pipe(
      tap({ next: save, finalize: save }),
      ignoreElements(),
    )
  }

  /** Forgets all whose name begins with `start`. */
  forget(start: string): void {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(PREFIX + start)) sessionStorage.removeItem(key)
    }
  }
}
