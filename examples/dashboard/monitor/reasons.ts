import type { JournalEntry } from 'rxjs-cep'
import type { Finding, Point } from './feed.js'

/** A line of an explanation. Its parts alternate between words and the names that they quote. */
export interface Reason {
  readonly time: number
  readonly parts: readonly string[]
}

/** An event may be in several matches, in several roles. This keeps what concerns `match`. */
export function reasonsFor(match: Finding, entries: readonly JournalEntry[]): Reason[] {
  const roles = new Map(Object.entries(match.events as Record<string, Point | Point[]>))
  const firing = entries.findLast(({ kind }) => kind === 'emitted')
  return entries.flatMap((entry) => {
    if (entry.kind === 'emitted' && entry !== firing) return []
    const parts = partsOf(entry)
    const [, event, , role] = parts
    const isOtherRole = role && ![roles.get(role)].flat().some((point) => point?.label === event)
    return isOtherRole ? [] : [{ time: entry.time, parts }]
  })
}

/** The journal puts names between backticks, after the key, which may have backticks of its own. */
function partsOf({ key, text }: JournalEntry): string[] {
  const start = typeof key === 'string' ? text.indexOf(key) + key.length : 0
  const [words, ...rest] = text.slice(start).split('`')
  return [text.slice(0, start) + words!, ...rest]
}
