import { show } from '../engine/errors.js'
import type { Stamp } from '../engine/match.js'
import type { Letter } from './outbox.js'
import { type Names, tokenOf } from './subjects.js'

const LONGEST_MESSAGE = 2000

/** What is published on `NAME.dead.REASON`, as JSON. */
export interface DeadLetter {
  readonly reason: 'invalid' | 'late' | 'overflow' | 'unpublishable'
  readonly message: string
  readonly partition: number
  /** The message of the event stream that was being handled. */
  readonly sequence: number
  /** The event, or `{ text }` if it could not be decoded. Left out if it is too large or not JSON. */
  readonly event?: unknown
}

/** The matches and dead letters of one step of a partition, which are published only if the step ends well. */
export class Letters {
  #letters: Letter[] = []
  #sequence = 0
  #step: number | string = 0
  #buried = 0
  readonly #utf8 = new TextEncoder()

  constructor(
    private readonly names: Names,
    private readonly partition: number,
    private readonly largestBody: number,
  ) {}

  /** `step` begins the ids of its dead letters. It is the same in a replay, and no other step has it. */
  begin(sequence: number, step: number | string = sequence): void {
    this.#sequence = sequence
    this.#step = step
    this.#buried = 0
  }

  /** Hands over the letters since the last call. */
  flush(post: (letter: Letter) => void): void {
    if (this.#letters.length === 0) return
    for (const letter of this.#letters) post(letter)
    this.#letters = []
  }

  addMatch(output: unknown, stamp: Stamp, id: string): void {
    const body = this.#encode(output)
    const subject = this.names.subject('matches', tokenOf(stamp.key)!)
    if (typeof body !== 'string') return void this.#letters.push({ subject, id, body })
    const message = `The match ${id} of key ${show(stamp.key)} ${body}. Use derive to publish less.`
    this.bury('unpublishable', message, undefined)
  }

  bury(reason: DeadLetter['reason'], message: string, event: unknown): void {
    const letter: DeadLetter = {
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      partition: this.partition,
      sequence: this.#sequence,
    }
    const whole = this.#encode({ ...letter, event })
    this.#letters.push({
      subject: this.names.subject('dead', reason),
      id: `${this.#step}.${this.#buried++}`,
      body: typeof whole === 'string' ? this.#utf8.encode(JSON.stringify(letter)) : whole,
    })
  }

  /** A body, or why there is none. */
  #encode(value: unknown): Uint8Array | string {
    try {
      const body = this.#utf8.encode(JSON.stringify(value))
      return body.length <= this.largestBody
        ? body
        : `has ${body.length} bytes, more than the server's max_payload allows`
    } catch (error) {
      return `can't be written as JSON (${String(error)})`
    }
  }
}
