import { byId, h, setText } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { duration, number } from '../format.js'

const MOST_ROWS = 20

/** The alarms that will be raised unless something happens first, soonest first. */
export function renderPending(board: Board): void {
  const { feed, now } = board
  const pending = board.pending
    .flatMap((matches, rule) => matches.map((match) => ({ rule, match, due: match.due! })))
    .sort((a, b) => a.due - b.due)
  const rows = pending.slice(0, MOST_ROWS).map(({ rule, match, due }) => {
    const wait = due - match.start
    const left = Math.max(board.toWall(due) - now, 0)
    const definition = feed.rules[rule]!
    const about = definition.summarise(match, {
      length: wait - left,
      highest: undefined,
      isOver: false,
    })
    return h(
      'li',
      { class: `tint-${rule}` },
      h('span', { class: 'what' }, h('strong', {}, definition.name), ` ${about}`),
      h('progress', { value: wait - left, max: wait, 'aria-hidden': 'true' }),
      h('span', { class: 'countdown' }, `in ${duration(left)}`),
    )
  })
  byId('pending').replaceChildren(...rows)
  const state = board.hasEnded ? 'when the feed ended' : 'counting down'
  setText(
    byId('pending-note'),
    pending.length === 0 ? 'None' : `${number(pending.length)} ${state}`,
  )
}
