import { fromEvent, map, merge, type Observable, startWith } from 'rxjs'
import { type Choices, fromHash, toHash } from './choices.js'
import { fillForm, readForm } from './form.js'

export interface SetUp {
  readonly choices: Choices
  /** What the address asked for in vain. */
  readonly warnings: readonly string[]
}

/** Keeps the form and the address alike, and emits at the start and whenever either changes. */
export function followSetUp(): Observable<SetUp> {
  let typingIn: EventTarget | null = null

  const load = (): SetUp => {
    typingIn = null
    const warnings = fillForm(fromHash(location.hash))
    return { choices: readForm(), warnings }
  }

  const save = (event: Event): SetUp => {
    const choices = readForm()
    // Typing in one field makes one entry in the history, so Back doesn't go letter by letter.
    history[event.target === typingIn ? 'replaceState' : 'pushState'](null, '', toHash(choices))
    typingIn = (event.target as HTMLInputElement).type === 'text' ? event.target : null
    return { choices, warnings: [] }
  }

  return merge(
    fromEvent(window, 'popstate').pipe(startWith(undefined), map(load)),
    fromEvent(document, 'input').pipe(map(save)),
  )
}
