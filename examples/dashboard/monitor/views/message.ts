import { byId, setText } from '../../shared/dom.js'
import { count } from '../format.js'

export function say(text: string, tone: 'note' | 'warning' | 'error' = 'note'): void {
  const message = byId('message')
  message.dataset.tone = tone
  setText(message, text)
}

/** Reports input that was left out: how much so far, and why for the first. */
export function skipper(noun: string): (why: string) => void {
  let skipped = 0
  let first: string | undefined
  return (why) => {
    first ??= why
    say(`Skipped ${count(++skipped, noun)}. ${first}`, 'warning')
  }
}
