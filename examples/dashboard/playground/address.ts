import {
  filter,
  fromEvent,
  ignoreElements,
  map,
  merge,
  type Observable,
  startWith,
  tap,
} from 'rxjs'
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
  let isKeyHeld = false

  const load = (): SetUp => {
    typingIn = null
    const warnings = fillForm(fromHash(location.hash))
    return { choices: readForm(), warnings }
  }

  const save = (event: Event): SetUp => {
    const choices = readForm()
    // Typing in one field makes one entry in the history, so Back doesn't go letter by letter.
    if (event.target !== typingIn) history.pushState(null, '', toHash(choices))
    else if (!isKeyHeld) history.replaceState(null, '', toHash(choices))
    typingIn = (event.target as HTMLInputElement).type === 'text' ? event.target : null
    return { choices, warnings: [] }
  }

  // Browsers refuse a flood of changes to the address, so a held key makes one, on its release.
  const heldKeys = merge(
    fromEvent<KeyboardEvent>(document, 'keydown').pipe(tap(({ repeat }) => (isKeyHeld = repeat))),
    merge(fromEvent(document, 'keyup'), fromEvent(document, 'focusout')).pipe(
      filter(() => isKeyHeld),
      tap(() => {
        isKeyHeld = false
        history.replaceState(null, '', toHash(readForm()))
      }),
    ),
  )

  return merge(
    heldKeys.pipe(ignoreElements()),
    fromEvent(window, 'popstate').pipe(startWith(undefined), map(load)),
    fromEvent(document, 'input').pipe(map(save)),
  )
}
