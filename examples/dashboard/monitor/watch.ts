import { connect, EMPTY, filter, ignoreElements, map, merge, type Observable, tap } from 'rxjs'
import { activeAlarms, checkpoint, detect, eventTime, explain, journal } from 'rxjs-cep'
import { type Journal, type LifecycleAlarm, switchRule } from 'rxjs-cep'
import type { Entry } from './alarm-log.js'
import type { Board } from './board.js'
import { type Finding, isPoint, type Point, type Tick } from './feed.js'
import { timeOfDay } from './format.js'
import { pageHides } from './memory.js'
import { statisticsByKey } from './statistics.js'

/** Runs a feed's rules over one subscription to its events, and writes what happens to the board. */
export function watch(board: Board): Observable<never> {
  const { events, rules, live } = board.feed
  const running = events.pipe(
    connect((shared) =>
      // The rules go first, so that an alarm is measured from the very reading that brings it out.
      merge(...rules.map((_, index) => run(board, index, shared)), follow(board, shared)),
    ),
    tap({
      finalize() {
        board.hasEnded = true
        board.changes.next()
      },
    }),
    ignoreElements(),
  )
  return merge(
    running,
    live?.memory.keep('run log', () => board.log.save()) ?? EMPTY,
    live?.memory.keep('limits', () => board.limitValues) ?? EMPTY,
  )
}

/** Keeps the chart's trace and the table of statistics. */
function follow(board: Board, events: Observable<Point | Tick>): Observable<unknown> {
  return events.pipe(
    tap(() => board.changes.next()),
    filter(isPoint),
    tap((point) => {
      board.received++
      board.trace.add(point)
      board.log.measure(point)
    }),
    statisticsByKey(),
    tap((table) => {
      board.statistics = table
      board.changes.next()
    }),
  )
}

function run(board: Board, index: number, events: Observable<Point | Tick>): Observable<unknown> {
  const { rules, live } = board.feed
  const story = journal<Point | Tick>({ time: (time) => timeOfDay(board.toWall(time)), keep: 100 })
  const watched = detect(
    // The rule with the new limits takes over the state of the one before.
    switchRule(board.limits[index]!.pipe(map((limits) => rules[index]!.build(...limits)))),
    explain(story),
    board.health,
    eventTime((event: Point | Tick) => event.listened ?? event.time),
  )
  const store = live?.memory.store(`run rule ${index}`)
  const saving = { every: Infinity, saveOn: pageHides, standing: true, onChange: 'reset' } as const
  const matches: Observable<Finding> = store
    ? events.pipe(detect(watched, checkpoint(store, saving)))
    : events.pipe(watched)

  return matches.pipe(
    tap((match) => record(board, index, match, story)),
    filter((match): match is Finding & LifecycleAlarm => match.state !== undefined),
    activeAlarms({ pending: true }),
    tap((alarms) => {
      board.pending[index] = alarms.filter(({ state }) => state === 'pending')
      board.changes.next()
    }),
  )
}

function record(board: Board, rule: number, match: Finding, story: Journal<Point | Tick>): void {
  const { feed, log } = board
  if (match.state === 'pending' || match.state === 'cancelled') return
  // A restored rule repeats the alarms that stand, and the restored log has those already.
  if (match.state === 'raised' && log.isStanding(rule, match)) return
  const account = story.account(match)
  const verdict = {
    time: board.toWall(match.time),
    text: account?.text ?? '',
    limits: board.limits[rule]!.value,
  }
  if (match.state === 'cleared') return log.clear(rule, match, verdict)
  log.add({
    rule,
    match,
    start: board.toWall(match.start),
    operands: (account?.operands ?? []) as Entry['operands'],
    raised: verdict,
    highest: account?.pattern === 'sustained' ? (account.value as number) : undefined,
    state: feed.rules[rule]!.clears ? 'raised' : 'matched',
  })
}
