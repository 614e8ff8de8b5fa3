import { byId, h, messageOf, setText } from '../shared/dom.js'
import { followTheme } from '../shared/theme.js'
import { highlight } from './highlight.js'
import { type Choices, CONTEXTS, PATTERNS, toProgram } from './menu.js'
import { print } from './print.js'
import { run } from './program.js'

const form = byId<HTMLFormElement>('choices')
const field = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement

function fill(name: string, menu: Record<string, { label: string }>): void {
  field(name).append(
    ...Object.entries(menu).map(([value, { label }]) => h('option', { value }, label)),
  )
}

function draw(svg: string): void {
  const picture = new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement
  byId('diagram').style.setProperty('--width', `${picture.getAttribute('width')}px`)
  byId('diagram').replaceChildren(picture)
}

function render(): void {
  field('size').disabled = CONTEXTS[field('context').value as Choices['context']].call.length === 0
  const program = toProgram(Object.fromEntries(new FormData(form)) as unknown as Choices)
  byId('code').replaceChildren(...highlight(print(program)))
  setText(byId('copied'), '')
  try {
    const { svg, outputs } = run(program)
    draw(svg)
    setText(byId('count'), `${outputs.length} ${outputs.length === 1 ? 'match' : 'matches'}`)
    setText(byId('message'), '')
  } catch (error) {
    // The library refuses what makes no sense, and its message says what to write instead.
    byId('diagram').replaceChildren()
    setText(byId('count'), '')
    setText(byId('message'), messageOf(error))
  }
}

async function copy(): Promise<void> {
  const code = byId('code')
  try {
    await navigator.clipboard.writeText(code.textContent)
    setText(byId('copied'), 'Copied')
  } catch {
    getSelection()?.selectAllChildren(code)
    setText(byId('copied'), 'The browser refused. The code is selected: copy it from there.')
  }
}

followTheme().subscribe()
fill('pattern', PATTERNS)
fill('context', CONTEXTS)
document.addEventListener('input', render)
form.addEventListener('submit', (event) => event.preventDefault())
byId('copy').addEventListener('click', () => void copy())
render()
