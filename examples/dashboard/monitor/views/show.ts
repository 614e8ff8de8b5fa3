import { auditTime, fromEvent, merge, Observable, startWith } from 'rxjs'
import { byId } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { AlarmList } from './alarm-list.js'
import { EventChart } from './event-chart.js'
import { Explanation } from './explanation.js'
import { renderFigures, renderOutage } from './figures.js'
import { MatchChart } from './match-chart.js'
import { renderPending } from './pending-list.js'
import { renderStatistics } from './statistics-table.js'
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
    const gutter = { width: 0 }
    const charts = [new EventChart(board, gutter), new MatchChart(board, gutter)]
    const views = [new Explanation(board), new AlarmList(board), ...charts]
    subscriber.add(() => charts.forEach((chart) => chart.destroy()))

    const deselect = (): void => board.select(undefined)
    subscriber.add(fromEvent(byId('deselect'), 'click').subscribe(deselect))
    subscriber.add(
      fromEvent<KeyboardEvent>(document, 'keydown').subscribe(
        ({ key }) => key === 'Escape' && deselect(),
      ),
    )

    const whole = byId<HTMLInputElement>('whole')
    return merge(
      board.changes,
      ...board.limits,
      transport.speed,
      theme,
      fromEvent(whole, 'change'),
      fromEvent(window, 'resize'),
    )
      .pipe(auditTime(PAINT_EVERY_MS), startWith(undefined))
      .subscribe(() => {
        board.showsWholePeriod = whole.checked
        whole.parentElement!.hidden = board.hasEnded || board.feed.rules.length === 0
        transport.render(board)
        for (const render of [renderFigures, renderOutage, renderPending, renderStatistics])
          render(board)
        for (const view of views) view.render()
      })
  })
}
