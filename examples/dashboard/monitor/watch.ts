import { connect, filter, fromEvent, ignoreElements, merge, type Observable } from 'rxjs'
import { startWith, switchMap, takeUntil, tap, endWith } from 'rxjs'
import { activeAlarms, type Alarm, checkpoint, detect, eventTime, explain, journal } from 'rxjs-cep'
import type { Entry } from './alarm-log.js'
import type { Board } from './board.js'
import type { Finding, Point } from './feed.js'
import { reasonsFor } from './reasons.js'

const pageHides = fromEvent(window, 'pagehide')

/** Runs a feed's rules over one subscription to its events, and writes what happens to the board. */
export function watch(board: Board): Observable<never> {
  const { feed, trace } = board
  return feed.events.pipe(
    tap({
      next(point) {
        board.received++
        trace.add(point)
        board.changes.next()
      },
      finalize() {
        board.endedAt = board.now
        board.changes.next()
      },
    }),
    connect((events) =>
      merge(
        ...board.limits.map((limits, index) =>
          limits.pipe(
            takeUntil(events.pipe(ignoreElements(), endWith(true))),
            // The swap: the old rule is unsubscribed, and the events go on to the new one.
            switchMap((values, swaps) => {
              if (swaps > 0) retire(board, index)
              return run(board, index, values, events)
            }),
          ),
        ),
      ),
    ),
    ignoreElements(),
  )
}

function retire({ feed, log, now }: Board, index: number): void {
  log.drop(index, now)
  // A checkpoint fits only the rule that wrote it.
  feed.memory?.forget(`rule ${index} `)
}

function run(board: Board, index: number, limits: number[], events: Observable<Point>) {
  const { feed, log } = board
  const { memory } = feed
  const rule = feed.rules[index]!
  const story = journal<Point>({ label: (point) => point.label, subject: '', keep: 2000 })
  const watched = detect(rule.build(...limits), explain(story), board.health)
  const timed = memory
    ? detect(watched, checkpoint(memory.store(`rule ${index} state`), { saveOn: pageHides }))
    : detect(
        watched,
        eventTime((point) => point.time),
      )

  // A restored rule does not raise again what it already has, so those alarms are kept beside it.
  const restored = memory?.read<Entry[]>(`rule ${index} raised`) ?? []
  for (const entry of restored) log.add(entry)
  memory?.write(
    'limits',
    board.limits.map(({ value }) => value),
  )
  const keepRaised = pageHides.pipe(
    tap(() => memory?.write(`rule ${index} raised`, log.raised(index))),
    ignoreElements(),
  )

  const record = (match: Finding): void => {
    const reasons = reasonsFor(match, story.why(match))
    const state = match.state ?? 'matched'
    if (state === 'cleared') log.clear(index, match, reasons)
    else log.add({ rule: index, match, summary: rule.summarise(match), reasons, state })
    board.changes.next()
  }
  const raised = events.pipe(
    timed,
    tap(record),
    startWith(...restored.map(({ match }) => match)),
    filter((match): match is Finding & Alarm => match.state !== undefined),
    activeAlarms(),
    tap((alarms) => (board.raised[index] = alarms.length)),
  )
  return merge(raised, keepRaised)
}
