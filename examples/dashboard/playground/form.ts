import { byId, h } from '../shared/dom.js'
import { type Choices, DEFAULTS, FIELD_NAMES, type FieldName } from './choices.js'
import { fieldsInUse } from './compose.js'
import { CONTEXTS, PATTERNS } from './menu.js'

function field(name: FieldName): HTMLInputElement {
  return byId<HTMLFormElement>('choices').elements.namedItem(name) as HTMLInputElement
}

export function buildForm(): void {
  const options = (menu: Record<string, { label: string }>): HTMLElement[] =>
    Object.entries(menu).map(([value, { label }]) => h('option', { value }, label))
  field('pattern').append(...options(PATTERNS))
  field('context').append(...options(CONTEXTS))
  byId('choices').addEventListener('submit', (event) => event.preventDefault())
}

export function readForm(): Choices {
  const textOf = ({ type, checked, value }: HTMLInputElement): string =>
    type === 'checkbox' && !checked ? '' : value
  return Object.fromEntries(FIELD_NAMES.map((name) => [name, textOf(field(name))])) as Choices
}

/** Fills the form in. Returns a warning for each choice that it doesn't offer. */
export function fillForm(choices: Choices): string[] {
  return FIELD_NAMES.flatMap((name) => {
    const input = field(name)
    if (input.type === 'checkbox') input.checked = choices[name] === input.value
    else input.value = choices[name]
    if (input.type !== 'select-one' || input.value !== '') return []
    input.value = DEFAULTS[name]
    return `The address asks for the ${name} “${choices[name]}”, which this page doesn't have. It shows the default.`
  })
}

/** Turns off the fields that don't apply, and marks the one with a mistake. */
export function markFields(choices: Choices, mistaken: FieldName | undefined): void {
  const inUse = fieldsInUse(choices)
  for (const name of FIELD_NAMES) {
    field(name).disabled = !inUse.has(name)
    field(name).ariaInvalid = `${name === mistaken}`
  }
}
