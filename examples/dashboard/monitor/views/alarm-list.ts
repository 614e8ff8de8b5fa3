import { byId, h, setText } from '../../shared/dom.js'
import type { Entry } from '../alarm-log.js'
import type { Board } from '../board.js'
import { day, number, timeOfDay } from '../format.js'

const STATES = { matched: 'match', raised: 'raised', cleared: 'cleared' }
const PAGE = 200

/**
 * The alarms, newest first, with a count and a filter for each rule. They are radio buttons, so the
 * list is one tab stop and the arrow keys move through it. A row never moves, so it keeps the focus.
 */
export class AlarmList {
  readonly #list = byId('alarms')
  readonly #rows = new Map<Entry, HTMLElement>()
  /** The rule whose alarms are listed, if not all. */
  #rule: number | undefined
  #mostRows = PAGE
  #selected: Entry | undefined

  constructor(private readonly board: Board) {
    const filters = board.feed.rules.map(({ name }, rule) => this.#filter(name, rule))
    byId('filters').replaceChildren(this.#filter('All', undefined), ...filters)
    this.#list.replaceChildren()
    byId('older').onclick = () => {
      this.#mostRows += PAGE
      this.render()
    }
    byId('acknowledge-all').onclick = () => {
      board.log.acknowledgeAll(this.#rule)
      board.changes.next()
    }
  }

  render(): void {
    const { log } = this.board
    const kept = log.entries.filter(({ rule }) => rule === (this.#rule ?? rule))
    // An alarm that stands is never pushed off the list by newer ones.
    const listed = kept.filter(
      (entry, index) =>
        index >= kept.length - this.#mostRows || entry.state === 'raised' || entry === log.selected,
    )
    this.#renderRows(listed)
    if (log.selected !== this.#selected) this.#reveal(log.selected)

    for (const [place, count] of byId('filters').querySelectorAll('b').entries()) {
      setText(count, number(log.count('total', place === 0 ? undefined : place - 1)))
    }
    const unacknowledged = log.count('unacknowledged', this.#rule)
    const button = byId<HTMLButtonElement>('acknowledge-all')
    button.disabled = unacknowledged === 0
    setText(button, `Acknowledge all${unacknowledged > 0 ? ` (${number(unacknowledged)})` : ''}`)
    byId('older').hidden = listed.length === kept.length
    setText(byId('alarms-note'), noteOn(listed.length, kept.length, log.count('total', this.#rule)))
  }

  #renderRows(listed: readonly Entry[]): void {
    const wanted = new Set(listed)
    for (const [entry, row] of this.#rows) {
      if (wanted.has(entry)) continue
      row.remove()
      this.#rows.delete(entry)
    }
    let older: HTMLElement | null = null
    for (const entry of listed) {
      const row: HTMLElement =
        this.#rows.get(entry) ?? this.#list.insertBefore(this.#row(entry), older)
      row.querySelector('input')!.checked = entry === this.board.log.selected
      row.toggleAttribute('data-acknowledged', entry.isAcknowledged === true)
      if (row.dataset.state !== entry.state || entry.state === 'raised') {
        row.dataset.state = entry.state
        setText(row.querySelector('.badge')!, STATES[entry.state])
        setText(row.querySelector('.summary')!, this.board.summarise(entry))
      }
      older = row
    }
  }

  /** The list shrinks to make room for the explanation, which may hide the row. Only the list is scrolled. */
  #reveal(entry: Entry | undefined): void {
    this.#selected = entry
    const row = entry && this.#rows.get(entry)
    if (!row) return
    const pane = byId('alarm-list')
    const hidden = row.getBoundingClientRect().bottom - pane.getBoundingClientRect().bottom
    pane.scrollTop += Math.max(hidden, 0)
  }

  #row(entry: Entry): HTMLElement {
    const { time } = entry.raised
    const radio = h('input', { type: 'radio', name: 'alarm' })
    // Unlike a change, a click also comes for the alarm that is selected already.
    radio.addEventListener('click', () => this.board.select(entry))
    const row = h(
      'label',
      { class: `alarm tint-${entry.rule}` },
      radio,
      h('strong', {}, this.board.feed.rules[entry.rule]!.name),
      h('span', { class: 'badge' }),
      h('span', { class: 'tick', role: 'img', 'aria-label': 'acknowledged' }, '✓'),
      h('time', { datetime: new Date(time).toISOString() }, `${day(time)} ${timeOfDay(time)}`),
      h('span', { class: 'summary' }),
    )
    this.#rows.set(entry, row)
    return row
  }

  #filter(name: string, rule: number | undefined): HTMLElement {
    const radio = h('input', { type: 'radio', name: 'filter' })
    radio.checked = rule === undefined
    radio.addEventListener('change', () => {
      this.#rule = rule
      this.#mostRows = PAGE
      this.render()
    })
    return h(
      'label',
      rule === undefined ? {} : { class: `tint-${rule}` },
      radio,
      `${name} `,
      h('b'),
    )
  }
}

function noteOn(listed: number, kept: number, total: number): string {
  if (total === 0) return 'None yet'
  if (listed === total) return ''
  const thinned = kept < total ? ` Older ones are thinned, and ${number(kept)} are kept.` : ''
  return `${number(listed)} of ${number(total)}.${thinned}`
}
