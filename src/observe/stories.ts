import { eventsIn, isObject } from './events-in.js'
import { Recent } from './recent.js'

/** An event keeps this many entries, and a match this many of its events; the middle ones give way. */
const LONGEST = 50

interface Story<Entry> {
  readonly own: Entry[]
  /** The entries of the events that it was made from. They go on growing. */
  readonly causes: readonly (readonly Entry[])[]
}

/**
 * The entries about each event and output. A story refers to no event, so that it is freed with
 * its subject, and an alarm can be explained for as long as anyone keeps the alarm.
 */
export class Stories<Entry extends { readonly index: number }> {
  readonly #ofObjects = new WeakMap<object, Story<Entry>>()
  readonly #ofPrimitives: Recent<Story<Entry>>

  constructor(keep: number) {
    this.#ofPrimitives = new Recent(keep)
  }

  /** Makes an event known, so that it is recognised inside a match. */
  meet(event: unknown): Story<Entry> {
    return this.#get(event) ?? this.#set(event, { own: [], causes: [] })
  }

  add(event: unknown, entry: Entry): void {
    const { own } = this.meet(event)
    if (own.at(-1) !== entry && own.push(entry) > LONGEST) own.splice(LONGEST / 2, 1)
  }

  /** Gives each of `outputs` the entries `own`, and those of the events of `match`. */
  derive(outputs: readonly unknown[], match: unknown, own: Entry[]): void {
    const isKnown = (value: unknown): boolean => value !== match && this.#get(value) !== undefined
    // An output that is already known is an event passed through.
    const events = [...eventsIn(match, isKnown), ...outputs.filter(isObject)].filter(isKnown)
    const causes = events.flatMap((event) => {
      this.add(event, own.at(-1)!)
      const story = this.#get(event)!
      return [story.own, ...story.causes]
    })
    causes.splice(LONGEST / 2, causes.length - LONGEST)
    for (const output of outputs) this.#set(output, { own: [...own], causes })
  }

  tell(subject: unknown): Entry[] {
    const story = this.#get(subject)
    const entries = new Set(story && [story.own, ...story.causes].flat())
    return [...entries].sort((a, b) => a.index - b.index)
  }

  #get(subject: unknown): Story<Entry> | undefined {
    return isObject(subject) ? this.#ofObjects.get(subject) : this.#ofPrimitives.get(subject)
  }

  #set(subject: unknown, story: Story<Entry>): Story<Entry> {
    if (isObject(subject)) this.#ofObjects.set(subject, story)
    else this.#ofPrimitives.set(subject, story)
    return story
  }
}
