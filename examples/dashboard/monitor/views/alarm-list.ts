import { byId, h, setText } from '../../shared/dom.js'
import type { Entry } from '../alarm-log.js'
import type { Board } from '../board.js'
import { day, number, timeOfDay } from '../format.js'

const STATES = { matched: 'match', raised: 'raised', cleared: 'cleared', dropped: 'rule changed' }

/**
 * The alarms, newest first. They are radio buttons, so the list is one tab stop and the arrow keys
 * move through it. A row never moves once it is added, so it keeps the focus.
 */
export class AlarmList {
  readonly #list = byId('alarms')
  readonly #rows = new Map<Entry, HTMLElement>()

  constructor(private readonly board: Board) {
    this.#list.replaceChildren()
  }

  render(): void {
    const { entries, selected, total } = this.board.log
    const listed = new Set(entries)
    for (const [entry, row] of this.#rows) {
      if (listed.has(entry)) continue
      row.remove()
      this.#rows.delete(entry)
    }
    for (const entry of entries) {
      const row = this.#rows.get(entry) ?? this.#add(entry)
      row.querySelector('input')!.checked = entry === selected
      if (row.dataset.state === entry.state) continue
      row.dataset.state = entry.state
      setText(row.querySelector('.badge')!, STATES[entry.state])
    }
    const note = total > entries.length ? `${entries.length} of ${number(total)}` : 'Newest first'
    setText(byId('alarms-note'), total === 0 ? 'None yet' : note)
  }

  #add(entry: Entry): HTMLElement {
    const { time, detectedAt } = entry.match
    const radio = h('input', { type: 'radio', name: 'alarm' })
    radio.addEventListener('change', () => this.board.select(entry))
    const stamp = { datetime: new Date(time).toISOString(), 'data-detected-at': detectedAt }
    const row = h(
      'label',
      { class: `alarm tint-${entry.rule}` },
      radio,
      h('strong', {}, this.board.feed.rules[entry.rule]!.name),
      h('span', { class: 'badge' }),
      h('time', stamp, `${day(time)} ${timeOfDay(time)}`),
      h('span', { class: 'summary' }, entry.summary),
    )
    this.#list.prepend(row)
    this.#rows.set(entry, row)
    return row
  }
}
