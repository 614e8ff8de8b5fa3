import { h } from '../shared/dom.js'

const TOKEN = /('(?:\\.|[^'\\])*'|\b(?:import|from|const)\b|\b\w+(?=\())/

/** Colours printed code, and leaves its text as it is. */
export function highlight(code: string): (Node | string)[] {
  return code.split(TOKEN).map((part, index) => {
    if (index % 2 === 0) return part
    const kind = part.startsWith("'")
      ? 'string'
      : /^(import|from|const)$/.test(part)
        ? 'keyword'
        : 'call'
    return h('span', { class: kind }, part)
  })
}
