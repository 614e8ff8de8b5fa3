import { map, type Observable, range } from 'rxjs'
import type { CheckpointStore, Resumable } from 'rxjs-cep'

export interface MemoryStore extends CheckpointStore {
  text: string | undefined
  saves: number
}

export function memoryStore(text?: string): MemoryStore {
  const store: MemoryStore = {
    name: 'memory',
    text,
    saves: 0,
    load: () => store.text,
    save(next) {
      store.text = next
      store.saves++
    },
  }
  return store
}

/** A list as a source whose position is the number of events read. */
export function listed<E>(events: readonly E[]): Resumable<E, number> {
  return (position = 0) =>
    range(position, events.length - position).pipe(
      map((index) => ({ event: events[index]!, position: index + 1 })),
    )
}

/** What a synchronous stream emits until it ends or waits; its error is thrown. */
export function collect<A>(stream: Observable<A>): A[] {
  const outputs: A[] = []
  const errors: unknown[] = []
  stream
    .subscribe({ next: (output) => outputs.push(output), error: (error) => errors.push(error) })
    .unsubscribe()
  if (errors.length > 0) throw errors[0]
  return outputs
}

/** Outputs of a checkpointed rule, as the same rule gives them without a checkpoint. */
export function withoutIds(outputs: readonly object[]): unknown[] {
  return outputs.map((output) => {
    const { id: _, ...rest } = output as { id: string; value?: unknown }
    return 'detectedAt' in rest ? rest : rest.value
  })
}

/** Numbers from 0 up to 1, the same for the same seed. */
export function random(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32
}
