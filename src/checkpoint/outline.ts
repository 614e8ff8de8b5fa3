import type { Description } from '../engine/description.js'

/**
 * A rule's structure as text, one operator a line, innermost first. A function counts only as
 * being there, because minifiers rewrite its source. What can change without harm to saved state
 * is left out: handlers, `limits`, and the `start` of `eventTime`.
 */
export function outline({ name, options, inner }: Description): string[] {
  const lines = inner.flatMap(outline)
  if (name === 'limits') return lines
  const kept = name === 'eventTime' ? { ...(options as object), start: undefined } : options
  return [...lines, `${name}(${spell(kept, []).replace(/^(undefined|\{\})$/, '')})`]
}

const HANDLER = /^on(Late|Invalid|Overflow)$/

function spell(value: unknown, enclosing: readonly object[]): string {
  if (typeof value === 'function') return 'fn'
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Date) return `${+value}`
  if (enclosing.includes(value)) return 'cycle'
  const path = [...enclosing, value]
  if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
    return `[${[...value].map((item) => spell(item, path)).join(', ')}]`
  }
  // Not sorted: the order of operands is part of a rule.
  const fields = Object.entries(value)
    .filter(([key, field]) => field !== undefined && !HANDLER.test(key))
    .map(([key, field]) => `${key}: ${spell(field, path)}`)
  return `{${fields.join(', ')}}`
}
