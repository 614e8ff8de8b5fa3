import { type CheckpointStore, webStore } from 'rxjs-cep'

const PREFIX = 'rxjs-cep monitor: '

/** What a live feed keeps across a reload. Session storage gives each tab its own. */
export class Memory {
  read<Value>(name: string): Value | undefined {
    const text = sessionStorage.getItem(PREFIX + name)
    return text === null ? undefined : (JSON.parse(text) as Value)
  }

  write(name: string, value: unknown): void {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value))
  }

  store(name: string): CheckpointStore {
    return webStore(sessionStorage, PREFIX + name)
  }

  /** Forgets all whose name begins with `start`. */
  forget(start = ''): void {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith(PREFIX + start)) sessionStorage.removeItem(key)
    }
  }
}
