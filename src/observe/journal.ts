import { identify } from '../engine/key.js'
import { checkOptions, toCount, toFunction } from '../engine/options.js'
import { type Account, formatTime, sentenceOf } from './account.js'
import { isObject } from './events-in.js'
import type { Decision } from './explain.js'
import { termsOfAccount } from './narrator.js'
import { Recent } from './recent.js'
import { type Background, nameOf, nameOfKey, toSentence } from './sentences.js'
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

/** The options of `journal`. */
export interface JournalOptions<E> {
  /** Takes each sentence as it is written. */
  readonly print?: (text: string) => void
  /** What the keys are keys of: with `'order'`, a sentence begins "order 17: ". Default: `'key'`. */
  readonly subject?: string
  /** What to call an event. Default: its `type`. */
  readonly label?: (event: E) => string
  /** How to write a time in `account`. Default: the time of day in UTC, such as `21:15`. */
  readonly time?: (time: number) => string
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
  /** For an output of the rule, what it rests on: as data, and as one sentence in `text`. */
  readonly account: (output: unknown) => (Account & { readonly text: string }) | undefined
}

/**
 * Turns the decisions of one subscription into sentences, and says why an alarm fired or what
 * became of an event.
 *
 *     const log = journal({ subject: 'order' })
 *     orders$.pipe(detect(rule, explain(log))).subscribe((alarm) => show(log.why(alarm)))
 *     log.account(alarm)?.text // 'no `paid` within 1 min of the trigger at 21:15'
 *     log.why(payment) // [{ text: 'order 17: `paid` came 2 s after the deadline', … }]
 *
 * It holds the last `keep` entries and the latest event. What `why` needs lasts as long as the alarm or
 * event does: up to 50 entries for an event, and those of up to 50 events for an alarm.
 */
export function journal<E = unknown>(options: JournalOptions<E> = {}): Journal<E> {
  checkOptions(options, 'journal', 'print subject label time keep')
  const { print = () => {}, subject = 'key', label = nameOf } = options
  toFunction(print, 'journal: print')
  const name = toFunction(label, 'journal: label') as Background['name']
  const keep = toCount(options.keep ?? 10_000, 'journal: keep')
  const clock = toFunction(options.time ?? formatTime, 'journal: time')
  const accounts = new WeakMap<object, Account>()
  const ring: JournalEntry[] = []
  const stories = new Stories<JournalEntry>(keep)
  const deadlines = new Recent<number>(keep)
  const closings = new Recent<number>(keep)
  const openings = new Recent<JournalEntry>(keep)
  let count = 0
  /** The event being handled, and its key once a decision about it has shown that. */
  let arrival: { readonly event: unknown; readonly time: number; key?: unknown } | undefined
  /** The deadline or end of a window being handled. */
  let trigger: JournalEntry | undefined
  let opening: { readonly start: number; readonly entry: JournalEntry | undefined } | undefined

  function write(decision: Exclude<Decision, { kind: 'received' }>): JournalEntry {
    const { kind, time, key, category, rule, window } = decision
    const place = [rule ?? null, category ?? null]
    const keyId = identify([...place, key ?? null])
    const windowId = identify([...place, key ?? null, window?.start ?? null])
    const background = { name, deadline: deadlines.get(windowId), closed: closings.get(keyId) }
    const about = key === undefined ? '' : `${subject} ${nameOfKey(key)}`
    const prefix = [rule, category, about].filter(Boolean).join(', ')
    const text = (prefix && `${prefix}: `) + toSentence(decision, background)
    const entry = { index: count, time, kind, key, text }
    ring[count++ % keep] = entry

    if (kind === 'deadline-met' || kind === 'expired') deadlines.set(windowId, decision.at)
    if (kind === 'deadline-set') deadlines.set(windowId, undefined)
    if (kind === 'window-closed') closings.set(keyId, time)
    if (kind === 'window-opened') {
      openings.set(windowId, entry)
      closings.set(keyId, undefined)
    }
    if (window && kind !== 'emitted') {
      // A window around `partitionBy` opens for all keys at once.
      const shared = identify([...place, null, window.start])
      opening = { start: window.start, entry: openings.get(windowId) ?? openings.get(shared) }
    }
    return entry
  }

  function fire(decision: Decision & { kind: 'emitted' }): JournalEntry {
    const { output, match, window } = decision
    // A network wraps what its rules emit, while its other rules get the bare event.
    const wrapped = isObject(output) && typeof output.rule === 'string' && 'event' in output
    const entry = write(wrapped ? { ...decision, rule: output.rule as string } : decision)
    const own = [
      window && window.start === opening?.start ? opening.entry : undefined,
      trigger && concerns(trigger, entry) ? trigger : undefined,
      entry,
    ].filter((one) => one !== undefined)
    const outputs = wrapped ? [output, output.event] : [output]
    stories.derive(outputs, match, own)
    for (const one of outputs)
      if (decision.account && isObject(one)) accounts.set(one, decision.account)
    return entry
  }

  function record(decision: Decision): void {
    const { kind, time } = decision
    if (kind === 'received') {
      stories.meet(decision.event)
      arrival = { event: decision.event, time }
      trigger = undefined
      return
    }
    const entry = kind === 'emitted' ? fire(decision) : write(decision)
    if (kind === 'deadline-met' || kind === 'window-closed') trigger = entry
    if (kind === 'deadline-met') arrival = undefined
    if ('event' in decision) {
      stories.add(decision.event, entry)
      if (kind === 'negated') stories.add(decision.by, entry)
      if (arrival && decision.event === arrival.event) arrival.key = decision.key
    } else if (arrival && concerns(arrival, entry)) stories.add(arrival.event, entry)
    print(entry.text)
  }

  return Object.assign(record, {
    entries: () => ring.toSorted((a, b) => a.index - b.index),
    why: (outputOrEvent: unknown) => stories.tell(outputOrEvent),
    account(output: unknown) {
      const account = accounts.get(output as object)
      return (
        account && { ...account, text: sentenceOf(account, termsOfAccount.get(account)!, clock) }
      )
    },
  })
}

/** Whether an entry can be the consequence of `cause`: at the same time, and of no other key. */
function concerns(cause: { time: number; key?: unknown }, { time, key }: JournalEntry): boolean {
  const isOfOtherKey =
    key !== undefined && cause.key !== undefined && identify(key) !== identify(cause.key)
  return time === cause.time && !isOfOtherKey
}
