import { identify } from '../contexts/key.js'
import { show } from '../engine/errors.js'
import { checkOptions, toCount, toFunction } from '../engine/options.js'
import type { Decision } from './explain.js'
import { Recent } from './recent.js'
import { type Background, nameOf, toSentence } from './sentences.js'
import { Stories } from './stories.js'

/** One decision, in words. */
export interface JournalEntry {
  /** Its place among all the journal's entries, from 0. */
  readonly index: number
  readonly time: number
  readonly kind: Decision['kind']
  readonly key: unknown
  /** Plain text that may quote your events, such as "order 17: `paid` came 2 s after the deadline". */
  readonly text: string
}

export interface JournalOptions<E> {
  /** Takes each sentence as it is written. */
  readonly print?: (text: string) => void
  /** What the keys are keys of: with `'order'`, a sentence begins "order 17: ". Default: `'key'`. */
  readonly subject?: string
  /** What to call an event. Default: its `type`. */
  readonly label?: (event: E) => string
  /** How many entries `entries` keeps, and how many keys' last deadlines are remembered. Default: 10,000. */
  readonly keep?: number
}

/** Takes a rule's decisions from `explain`, and can be asked about them. */
export interface Journal<E = unknown> {
  (decision: Decision<E>): void
  /** The latest entries, oldest first. */
  readonly entries: () => JournalEntry[]
  /** For an output of the rule, what led to it. For an event, what became of it. */
  readonly why: (outputOrEvent: unknown) => JournalEntry[]
}

/**
 * Turns the decisions of one subscription into sentences, and says why an alarm fired or what
 * became of an event.
 *
 *     const log = journal({ subject: 'order' })
 *     orders$.pipe(detect(rule, explain(log))).subscribe((alarm) => show(log.why(alarm)))
 *     log.why(payment) // [{ text: 'order 17: `paid` came 2 s after the deadline', … }]
 *
 * It holds the last `keep` entries and no event. What `why` needs lasts as long as the alarm or
 * event does: up to 50 entries for an event, and those of up to 50 events for an alarm.
 */
export function journal<E = unknown>(options: JournalOptions<E> = {}): Journal<E> {
  checkOptions(options, 'journal', 'print subject label keep')
  const { print = () => {}, subject = 'key', label = nameOf } = options
  toFunction(print, 'journal: print')
  const name = toFunction(label, 'journal: label') as Background['name']
  const keep = toCount(options.keep ?? 10_000, 'journal: keep')
  const ring: JournalEntry[] = []
  const stories = new Stories<JournalEntry>(keep)
  const deadlines = new Recent<number>(keep)
  const closings = new Recent<number>(keep)
  const openings = new Recent<JournalEntry>(keep)
  let count = 0
  /** What the rule is reacting to: an event, or else a deadline or the end of a window. */
  let occasion: { event: unknown } | { entry: JournalEntry } | undefined
  let opened: JournalEntry | undefined

  function write(decision: Exclude<Decision, { kind: 'received' }>): JournalEntry {
    const { kind, time, key, rule, window } = decision
    const keyId = identify([rule ?? '', key ?? null])
    const windowId = identify([rule ?? '', key ?? null, window?.start ?? null])
    const background = { name, deadline: deadlines.get(windowId), closed: closings.get(keyId) }
    const about =
      key === undefined ? key : `${subject} ${typeof key === 'string' ? key : show(key)}`
    const prefix = [rule, about].filter(Boolean).join(', ')
    const text = (prefix && `${prefix}: `) + toSentence(decision, background)
    const entry = { index: count, time, kind, key, text }
    ring[count++ % keep] = entry

    if (kind === 'deadline-met' || kind === 'expired') deadlines.set(windowId, decision.at)
    if (kind === 'deadline-set') deadlines.set(windowId, undefined)
    if (kind === 'window-closed') closings.set(keyId, time)
    if (kind === 'window-opened') openings.set(windowId, entry)
    if (window) opened = openings.get(windowId)
    return entry
  }

  function record(decision: Decision): void {
    if (decision.kind === 'received') {
      stories.meet(decision.event)
      occasion = { event: decision.event }
      return
    }
    const entry = write(decision)
    if (decision.kind === 'deadline-met' || decision.kind === 'window-closed') occasion = { entry }
    if ('event' in decision) stories.add(decision.event, entry)
    if (decision.kind === 'emitted') {
      const cause = occasion && 'entry' in occasion ? occasion.entry : undefined
      const own = [opened, cause, entry].filter((one) => one !== undefined)
      stories.derive(decision.output, decision.match, own)
    }
    if (occasion && 'event' in occasion) stories.add(occasion.event, entry)
    print(entry.text)
  }

  return Object.assign(record, {
    entries: () => ring.toSorted((a, b) => a.index - b.index),
    why: (outputOrEvent: unknown) => stories.tell(outputOrEvent),
  })
}
