import { byId, h } from '../../shared/dom.js'
import type { Entry } from '../alarm-log.js'
import type { Board } from '../board.js'
import { count, day, duration, timeOfDay } from '../format.js'
import type { Reason } from '../reasons.js'

/** Shows what the journal says of the selected alarm. */
export class Explanation {
  #shown: readonly [Entry | undefined, Entry['state'] | undefined] | undefined

  constructor(private readonly board: Board) {}

  render(): void {
    const entry = this.board.log.selected
    if (this.#shown && this.#shown[0] === entry && this.#shown[1] === entry?.state) return
    this.#shown = [entry, entry?.state]
    byId('deselect').hidden = !entry
    byId('why').replaceChildren(
      ...(entry
        ? this.#explain(entry)
        : [
            h(
              'p',
              { class: 'hint' },
              'Select an alarm to see its events and what the rule made of them.',
            ),
          ]),
    )
    byId('why').scrollTop = 0
  }

  #explain({ rule, match, summary, reasons, state, endedAt }: Entry): Node[] {
    const { feed, highlighted } = this.board
    const facts = [
      `${count(highlighted.length, 'event')} highlighted, in a window of ${duration(match.end - match.start)}.`,
      endedAt === undefined
        ? ''
        : `${state === 'cleared' ? 'Cleared' : 'The rule was changed'} ${duration(endedAt - match.time)} later.`,
    ]
    const spansDays = new Set(reasons.map(({ time }) => day(time))).size > 1
    return [
      h(
        'p',
        { class: `lead tint-${rule}` },
        h('strong', {}, feed.rules[rule]!.name),
        ` ${summary}`,
      ),
      h('p', { class: 'hint' }, facts.join(' ')),
      h('ol', {}, ...reasons.map((reason) => toLine(reason, spansDays))),
    ]
  }
}

function toLine({ time, parts }: Reason, withDay: boolean): Node {
  const words = parts.map((part, index) => (index % 2 ? h('b', {}, part) : part))
  const when = withDay ? `${day(time)} ${timeOfDay(time)}` : timeOfDay(time)
  return h('li', {}, h('time', {}, when), h('span', {}, ...words))
}
