import type { Description } from '../engine/description.js'
import { refuse } from '../engine/errors.js'

/** What may surround `partitionBy`: none of these lets one key's events bear on another's matches. */
const HARMLESS =
  /^(eventTime|derive|occursAt|categorize|lineage|certainty|(fixed|tumbling|sliding|calendar)Window)$/

const REASONS: readonly (readonly [RegExp, string])[] = [
  [/^(maxMatches|cooldown)$/, 'counts the matches of all keys together'],
  [/Window$/, 'opens and closes on the events of all keys'],
  [/^andThen$/, 'feeds the matches of all keys to one rule'],
]

/** The function that gives an event's key. It refuses a rule whose keys can't be kept apart. */
export function confiningKey(rule: Description): (event: unknown) => unknown {
  if (rule.name === 'partitionBy') {
    const { keyOf, keys, broadcast } = rule.options as {
      keyOf: (event: unknown) => unknown
      keys: readonly unknown[]
      broadcast?: unknown
    }
    if (broadcast !== undefined) {
      notConfined(
        'a broadcast event reaches only one partition. Remove broadcast, and publish a copy for each key.',
      )
    }
    if (keys.length > 0) {
      notConfined(
        'every partition would expect all of its keys. Remove keys, and publish a first event for each.',
      )
    }
    return keyOf
  }
  if (!isKeyed(rule)) notConfined('it has no partitionBy. Add one.')
  if (rule.role === 'observer' || HARMLESS.test(rule.name)) return confiningKey(rule.inner[0]!)
  if (rule.name === 'network') {
    notConfined('the rules of a network may differ in their keys. Put one partitionBy around it.')
  }
  const reason = REASONS.find(([names]) => names.test(rule.name))?.[1] ?? 'sees all keys'
  notConfined(`${rule.name} is outside partitionBy, so it ${reason}. Move partitionBy after it.`)
}

function isKeyed({ name, inner }: Description): boolean {
  return name === 'partitionBy' || inner.some(isKeyed)
}

function notConfined(reason: string): never {
  refuse(`startWorker: the rule is not confined to one key: ${reason}`)
}
