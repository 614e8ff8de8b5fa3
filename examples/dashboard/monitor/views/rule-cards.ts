import { byId, h } from '../../shared/dom.js'
import type { Board } from '../board.js'
import { type Limit, limitsOf } from '../feed.js'

/** Shows each rule as a sentence, with a field and a slider for each limit. */
export function showRules(
  board: Board,
  set: (rule: number, place: number, value: number) => void,
): void {
  const cards = board.feed.rules.map((rule, index) => {
    const controls = new Map(
      limitsOf(rule).map((limit, place) => [
        limit,
        controlsFor(limit, board.limitValues[index]![place]!, (value) => set(index, place, value)),
      ]),
    )
    const wording = rule.wording.map((part) =>
      typeof part === 'string' ? part : controls.get(part)!.field,
    )
    return h(
      'div',
      { class: `rule tint-${index}` },
      h('h3', {}, rule.name, h('code', {}, rule.pattern)),
      h('p', {}, ...wording),
      ...[...controls].map(([{ label }, { slider }]) =>
        h('label', { class: 'slider' }, controls.size > 1 ? label : '', slider),
      ),
    )
  })
  byId('rules').replaceChildren(...cards)
}

function controlsFor(
  { label, min, slider: reach }: Limit,
  value: number,
  set: (value: number) => void,
): { field: HTMLElement; slider: HTMLElement } {
  const name = { 'aria-label': label }
  const field = h('input', {
    type: 'number',
    step: 'any',
    required: '',
    ...name,
    ...(min !== undefined && { min }),
    value,
  })
  const slider = h('input', { type: 'range', ...name, ...reach, value })
  // The rule changes only on release, or every value on the way would raise and clear alarms.
  slider.addEventListener('input', () => (field.value = slider.value))
  slider.addEventListener('change', () => set(slider.valueAsNumber))
  field.addEventListener('change', () => {
    if (!field.reportValidity()) return
    slider.value = field.value
    set(field.valueAsNumber)
  })
  return { field, slider }
}
