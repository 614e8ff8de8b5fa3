// The workloads as they are usually written in plain RxJS, with the events' own times.
import { connect, defaultIfEmpty, filter, groupBy, map, mergeMap, type Observable } from 'rxjs'
import { pipe, scan, take, takeWhile } from 'rxjs'
import type { Event } from './events.js'
import type { Rule } from './rules.js'

const ofType = (type: Event['type']) => filter((event: Event) => event.type === type)
const inTime = (first: Event, within: number) =>
  takeWhile((event: Event) => event.time - first.time < within)

const perKey = (rule: (events: Observable<Event>) => Observable<unknown>): Rule =>
  pipe(
    groupBy((event) => event.key),
    mergeMap(rule),
  )

export const w1: Rule = perKey((events) => {
  const nearest = (type: Event['type'], a: Event): Observable<Event> =>
    events.pipe(inTime(a, 10_000), ofType(type), take(1))
  return events.pipe(
    ofType('A'),
    mergeMap((a) =>
      nearest('B', a).pipe(mergeMap((b) => nearest('C', a).pipe(map((c) => ({ a, b, c }))))),
    ),
  )
})

/** It finds the same triggers, but only at the key's next event, not at the deadline. */
export const w2: Rule = perKey((events) =>
  events.pipe(
    ofType('A'),
    mergeMap((a) =>
      events.pipe(
        inTime(a, 5000),
        ofType('B'),
        take(1),
        defaultIfEmpty(a),
        filter((found) => found === a),
      ),
    ),
  ),
)

export const w3: Rule = perKey(
  pipe(
    scan(
      (recent: Event[], event) => [
        ...recent.filter((old) => event.time - old.time < 60_000),
        event,
      ],
      [],
    ),
    map((recent) => recent.reduce((sum, event) => sum + event.value, 0) / recent.length),
    filter((mean) => mean > 550),
  ),
)

export const w4: Rule = perKey(
  pipe(
    filter((event) => event.type === 'A' || event.type === 'B'),
    scan(
      (state: { waiting: Event[]; pair?: Event[] }, event) => {
        const waiting = state.waiting.filter((old) => event.time - old.time < 5000)
        return waiting[0] && waiting[0].type !== event.type
          ? { waiting: waiting.slice(1), pair: [waiting[0], event] }
          : { waiting: [...waiting, event] }
      },
      { waiting: [] },
    ),
    filter((state) => state.pair !== undefined),
  ),
)

export const w5 = (within: number): Rule =>
  connect((events) => {
    const followedBy = (type: Event['type']) =>
      mergeMap((bound: Event[]) =>
        events.pipe(
          inTime(bound[0]!, within),
          ofType(type),
          map((event) => [...bound, event]),
        ),
      )
    return events.pipe(
      ofType('A'),
      map((a) => [a]),
      followedBy('B'),
      followedBy('C'),
      followedBy('E'),
    )
  })
