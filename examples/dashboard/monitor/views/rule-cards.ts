import type { BehaviorSubject } from 'rxjs'
import { byId, h } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { type Limit, limitsOf } from '../feed.js'

/** Shows each rule as a sentence, with a field for each limit. */
export function showRules({ feed, limits }: Board): void {
  const cards = feed.rules.map((rule, index) => {
    const wording = rule.wording.map((part) =>
      typeof part === 'string' ? part : field(part, limitsOf(rule).indexOf(part), limits[index]!),
    )
    return h(
      'div',
      { class: `rule tint-${index}` },
      h('h3', {}, rule.name, h('code', {}, rule.pattern)),
      h('p', {}, ...wording),
    )
  })
  byId('rules').replaceChildren(...cards)
}

function field({ label, min }: Limit, place: number, limits: BehaviorSubject<number[]>): Node {
  const input = h('input', {
    type: 'number',
    step: 'any',
    required: '',
    'aria-label': label,
    value: limits.value[place]!,
    ...(min !== undefined && { min }),
  })
  input.addEventListener('change', () => {
    if (!input.reportValidity() || input.valueAsNumber === limits.value[place]) return
    limits.next(limits.value.with(place, input.valueAsNumber))
  })
  return input
}
