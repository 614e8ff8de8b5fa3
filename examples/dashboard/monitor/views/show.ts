import { auditTime, EMPTY, fromEvent, interval, merge, Observable, startWith } from 'rxjs'
import { byId } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { AlarmList } from './alarm-list.js'
import { EventChart } from './event-chart.js'
import { Explanation } from './explanation.js'
import { renderFigures } from './figures.js'
import { MatchChart } from './match-chart.js'
import { showRules } from './rule-cards.js'
import type { Transport } from './transport.js'

/** However fast the events come, the page is painted no more often than this. */
const PAINT_EVERY_MS = 60

/** Keeps the page in step with a board, for as long as it is subscribed. */
export function show(
  board: Board,
  transport: Transport,
  theme: Observable<void>,
): Observable<never> {
  return new Observable((subscriber) => {
    showRules(board)
    const charts = [new EventChart(board), new MatchChart(board)]
    const views = [...charts, new AlarmList(board), new Explanation(board)]
    subscriber.add(() => charts.forEach((chart) => chart.destroy()))

    const deselect = (): void => board.select(undefined)
    subscriber.add(fromEvent(byId('deselect'), 'click').subscribe(deselect))
    subscriber.add(
      fromEvent<KeyboardEvent>(document, 'keydown').subscribe(
        ({ key }) => key === 'Escape' && deselect(),
      ),
    )

    const wallClock = board.feed.memory ? interval(250) : EMPTY
    return merge(
      board.changes,
      ...board.limits,
      transport.speed,
      theme,
      wallClock,
      fromEvent(window, 'resize'),
    )
      .pipe(auditTime(PAINT_EVERY_MS), startWith(undefined))
      .subscribe(() => {
        transport.render(board)
        renderFigures(board)
        for (const view of views) view.render()
      })
  })
}
