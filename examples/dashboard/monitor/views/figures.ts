import { byId, setText } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { duration, fullTime, number, SECOND, timeOfDay } from '../format.js'

export function renderFigures({ feed, now, received, health, log }: Board): void {
  const { events, keys } = health.figures()
  byId('waiting').hidden = feed.rules.length > 0
  setText(byId('title'), feed.title)
  setText(byId('clock'), feed.rules.length > 0 ? `${fullTime(now)} UTC` : '')
  setText(byId('received'), number(received))
  setText(byId('held'), number(events + keys))
  setText(byId('matches'), number(log.count('total')))
  setText(byId('raised'), number(log.raisedNow))
  byId('raised').classList.toggle('alert', log.raisedNow > 0)
}

/** Says when a live page was last not listening, unless that was only for a moment. */
export function renderOutage({ feed }: Board): void {
  const outage = feed.live?.clock.outages.findLast(({ from, to }) => to - from >= SECOND)
  byId('outage').hidden = !outage
  if (!outage) return
  const { from, to } = outage
  setText(
    byId('outage'),
    `This page was not listening for ${duration(to - from)}, from ${timeOfDay(from)} to ${timeOfDay(to)}. That time counts towards no alarm.`,
  )
}
