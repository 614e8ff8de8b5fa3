import { byId, setText } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { fullTime, number } from '../format.js'

export function renderFigures({ feed, now, received, health, log, raised }: Board): void {
  const { events, keys } = health.figures()
  const raisedNow = raised.reduce((sum, amount) => sum + amount, 0)
  byId('waiting').hidden = feed.rules.length > 0
  setText(byId('title'), feed.title)
  setText(byId('clock'), feed.rules.length > 0 ? `${fullTime(now)} UTC` : '')
  setText(byId('received'), number(received))
  setText(byId('held'), number(events + keys))
  setText(byId('matches'), number(log.total))
  setText(byId('raised'), number(raisedNow))
  byId('raised').classList.toggle('alert', raisedNow > 0)
}
