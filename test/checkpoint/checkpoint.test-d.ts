import type { Observable } from 'rxjs'
import {
  checkpoint,
  type CheckpointStore,
  derive,
  detect,
  eventTime,
  partitionBy,
  type Resumable,
  resume,
  sequence,
} from 'rxjs-cep'
import { expectTypeOf, it } from 'vitest'

type Event = { type: 'a'; user: string; at: number } | { type: 'b'; user: string; at: number }
declare const log: Resumable<Event, { line: number }>
declare const events$: Observable<Event>
declare const store: CheckpointStore

it('adds id to a match, and carries the event type from a resumed source', () => {
  resume(log)
    .pipe(
      detect(
        sequence({ a: 'a', b: 'b' }),
        partitionBy((e) => e.user),
        eventTime((e) => e.at),
        checkpoint(store),
      ),
    )
    .subscribe((match) => {
      expectTypeOf(match.id).toEqualTypeOf<string>()
      expectTypeOf(match.key).toEqualTypeOf<string>()
      expectTypeOf(match.events.b.type).toEqualTypeOf<'b'>()
    })
})

it('wraps any other output', () => {
  const outputs = events$.pipe(
    detect(
      sequence({ a: 'a', b: 'b' }),
      derive(({ events }) => events.a.user),
      checkpoint(store),
    ),
  )
  expectTypeOf(outputs).toEqualTypeOf<Observable<{ readonly id: string; readonly value: string }>>()
})
