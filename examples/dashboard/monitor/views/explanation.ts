import { byId, h, setText } from '../../shared/dom.js'
import type { Entry, Verdict } from '../alarm-log.js'
import type { Board } from '../board.js'
import { limitsOf, type Rule } from '../feed.js'
import { count, day, duration, timeOfDay } from '../format.js'

const HINT = 'Select an alarm to see its condition, its limits and what was measured.'

/** Shows why the selected alarm fired, and lets the user acknowledge it. */
export class Explanation {
  #shown: { entry: Entry | undefined; state: Entry['state'] | undefined } | undefined
  #highlighted: Board['highlighted']

  constructor(private readonly board: Board) {
    this.#highlighted = board.highlighted
    byId('acknowledge').onclick = () => {
      if (board.log.selected) board.log.acknowledge(board.log.selected)
      board.changes.next()
    }
  }

  render(): void {
    const { log, highlighted } = this.board
    const entry = log.selected
    const button = byId<HTMLButtonElement>('acknowledge')
    button.hidden = byId('deselect').hidden = !entry
    button.disabled = entry?.isAcknowledged === true
    setText(button, button.disabled ? 'Acknowledged' : 'Acknowledge')

    if (!this.#shown || this.#shown.entry !== entry || this.#shown.state !== entry?.state) {
      this.#shown = { entry, state: entry?.state }
      byId('why').replaceChildren(
        ...(entry ? this.#explain(entry) : [h('p', { class: 'hint' }, HINT)]),
      )
      byId('why').scrollTop = 0
    }
    if (entry) setText(byId('why-summary'), this.board.summarise(entry))
    // Each selection makes a new list of highlighted events, also that of the same alarm again.
    if (entry && highlighted !== this.#highlighted) bringIntoView(byId('why-card'))
    this.#highlighted = highlighted
  }

  #explain(entry: Entry): Node[] {
    const { feed, highlighted } = this.board
    const rule = feed.rules[entry.rule]!
    const title = [h('strong', {}, rule.name), ' ', h('span', { id: 'why-summary' })]
    const facts = this.#factsOf(entry, rule).flatMap(([name, text]) =>
      text ? [h('dt', {}, name), h('dd', {}, text)] : [],
    )
    const lines = entry.operands.flatMap(({ name, events }) =>
      events.map(({ time, label }) => {
        const when = h('time', {}, `${day(time)} ${timeOfDay(time)}`)
        return h('li', {}, when, h('b', {}, name), h('span', {}, label))
      }),
    )
    return [
      h('p', { class: `lead tint-${entry.rule}` }, ...title),
      h('dl', {}, ...facts),
      h('ol', {}, ...lines),
      h('p', { class: 'hint' }, `${count(highlighted.length, 'event')} highlighted in the chart.`),
    ]
  }

  #factsOf({ start, raised, cleared }: Entry, rule: Rule): [string, string | undefined][] {
    const outages = this.board.outagesIn({ from: start, to: (cleared ?? raised).time })
    const unheard = outages.reduce((sum, { from, to }) => sum + to - from, 0)
    const condition = conditionOf(rule, raised)
    const atEnd = cleared && conditionOf(rule, cleared)
    return [
      ['Condition', condition],
      // The library marks the names of operands with backticks.
      ['Measured', raised.text.replaceAll('`', '')],
      ['Changed to', atEnd === condition ? undefined : atEnd],
      [
        'Cleared',
        cleared && `${duration(cleared.time - raised.time)} later, at ${timeOfDay(cleared.time)}`,
      ],
      [
        'Not listening',
        unheard > 0 ? `for ${duration(unheard)}, which the rule did not count` : undefined,
      ],
    ]
  }
}

/** The rule in words, with the limits that were in force at a verdict. */
function conditionOf(rule: Rule, { limits }: Verdict): string {
  const places = limitsOf(rule)
  return rule.wording
    .map((part) =>
      typeof part === 'string'
        ? part
        : limits[places.indexOf(part)]!.toLocaleString('en-GB', { maximumFractionDigits: 20 }),
    )
    .join('')
}

/** Where the card must be scrolled to, it goes to the foot of the screen, so that the charts show above it. */
function bringIntoView(card: HTMLElement): void {
  const { top, bottom } = card.getBoundingClientRect()
  if (top < 0 || bottom > innerHeight) card.scrollIntoView({ block: 'end' })
}
