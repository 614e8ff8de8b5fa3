import type { TestScheduler } from 'rxjs/testing'
import { isObject } from '../observe/events-in.js'

/** What a letter stands for unless it is given a value: `at` is its frame in the diagram. */
export interface Marble {
  readonly type: string
  readonly at: number
}

type Characters<Text, Found = never> = Text extends `${infer First}${infer Rest}`
  ? Characters<Rest, Found | First>
  : Found

type Letters<Diagram, Found = never> = Diagram extends `${infer Word} ${infer Rest}`
  ? Letters<Rest, Word extends `${number}${'ms' | 's' | 'm'}` ? Found : Found | Characters<Word>>
  : Exclude<Found | Characters<Diagram>, '-' | '|' | '#' | '(' | ')' | '^'>

/** The events of a diagram: the values given, and a `Marble` if any letter has none. */
export type EventsOf<Diagram, Values> = [keyof Values] extends [never]
  ? Marble
  : | Values[keyof Values]
    | ([Letters<Diagram>] extends [`${keyof Values & (string | number)}`] ? never : Marble)

export type Message = ReturnType<typeof TestScheduler.parseMarbles>[number]

/** One letter of a source's diagram. */
export interface Occurrence {
  readonly letter: string
  readonly frame: number
}

/** Gives letters their events, and remembers which letter each event was. */
export class Alphabet {
  readonly #occurrences = new Map<unknown, Occurrence[]>()
  readonly letters: Set<string> = new Set()

  /** Replaces the letters in freshly parsed messages by their events. */
  spell(messages: Message[], values: object = {}): void {
    for (const message of messages) {
      if (message.notification.kind !== 'N') continue
      const { frame } = message
      const letter = message.notification.value as string
      let value = Object.hasOwn(values, letter)
        ? (values as Record<string, unknown>)[letter]
        : { type: letter, at: frame }
      // A copy tells the second use of a letter from the first.
      if (this.#occurrences.has(value) && isPlain(value)) value = { ...value }
      this.#occurrences.set(value, [...this.of(value), { letter, frame }])
      this.letters.add(letter)
      message.notification = { kind: 'N', value }
    }
  }

  /** Where a value stands in the diagrams; only a primitive or a class instance can do so twice. */
  of(value: unknown): readonly Occurrence[] {
    return this.#occurrences.get(value) ?? []
  }
}

function isPlain(value: unknown): value is object {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype
}
