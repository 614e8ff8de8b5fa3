import { fromText } from '../checkpoint/format.js'
import { LogDriver } from '../checkpoint/log-driver.js'
import type { Signature } from '../checkpoint/outline.js'
import { totalOf } from '../engine/budget.js'
import type { Description } from '../engine/description.js'
import { CepError, reject, show } from '../engine/errors.js'
import type { Stamp } from '../engine/match.js'
import type { Codec } from '../sources/codec.js'
import { MessageDecoder } from '../sources/message.js'
import type { Letter } from './outbox.js'
import { type Names, partitionOf, tokenOf } from './subjects.js'

/** Far short of the depth at which an event could be neither saved nor published. */
const DEEPEST = 100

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

/** A rule, as every partition runs it. */
export interface Job {
  readonly rule: Description
  readonly signature: Signature
  readonly keyOf: (event: unknown) => unknown
  readonly codec: Codec<unknown>
  readonly names: Names
}

export interface Setting {
  readonly partition: number
  readonly partitions: number
  readonly largestBody: number
  post(letter: Letter): void
}

/**
 * The rule on one partition. What it posts depends on the partition's messages alone, so a replay
 * posts the same: its only wall clock is the time at which the server stored each message.
 */
export class Processor {
  readonly #log: LogDriver
  readonly #place: string
  readonly #decoder: MessageDecoder<unknown, object>
  readonly #utf8 = new TextEncoder()
  #buried = 0

  constructor(
    private readonly job: Job,
    private readonly setting: Setting,
  ) {
    const { rule, signature, codec } = job
    this.#place = `partition ${setting.partition} of ${job.names.partitions}`
    this.#log = new LogDriver(rule, signature, {
      place: this.#place,
      emit: (output, stamp, id) => this.#emit(output, stamp, id),
      onSetAside: this.#onRejected,
      onUnsavable: (error) => this.#bury('invalid', error.message, undefined),
    })
    const options = { maxLength: Infinity, onInvalid: this.#onRejected }
    this.#decoder = new MessageDecoder('startWorker', codec, options, () => 'The message')
  }

  /** The last message handled. */
  get sequence(): number {
    return this.#log.sequence
  }

  get storedAt(): number {
    return this.#log.storedAt
  }

  get keys(): number {
    return totalOf(this.#log.running.run.port.budget, 'keys')
  }

  /** The time from which a tick would have work to do. */
  wakeAt(): number {
    return this.#log.wakeAt()
  }

  /** Handles the next message; one without `data` is a tick. */
  handle(sequence: number, storedAt: number, data: Uint8Array | undefined): void {
    this.#buried = 0
    try {
      this.#log.moveTo(sequence, storedAt)
      if (data) this.#receive(data)
      else this.#log.tick()
    } catch (cause) {
      const message = `The rule failed at message ${sequence} of ${this.job.names.events}, in partition ${this.setting.partition}: ${String(cause)}`
      throw new CepError(cause instanceof CepError ? cause.code : 'invalid', message, undefined, {
        cause,
      })
    }
  }

  save(): string {
    return this.#log.checkpointer.toText(this.#log.position)([])
  }

  restore(text: string): void {
    this.#log.load(fromText(text, this.#place))
  }

  close(): void {
    this.#log.close()
  }

  #receive(data: Uint8Array): void {
    const decoded = this.#decoder.decode(data, {})
    if (!decoded) return
    const event = decoded.value
    const problem =
      data.length > DEEPEST && isDeeper(event, DEEPEST)
        ? `The event is nested more than ${DEEPEST} deep.`
        : this.#misrouting(event)
    if (problem) return reject(this.#onRejected, 'invalid', problem, event)
    this.#log.receive(event)
  }

  /** A key whose events were spread over partitions would give wrong matches, with no other sign. */
  #misrouting(event: unknown): string | undefined {
    const { partition, partitions } = this.setting
    const key = this.job.keyOf(event)
    const token = tokenOf(key)
    if (token === undefined) {
      return `The key is ${show(key)}. It must be a primitive, a Date or an array of those.`
    }
    const home = partitionOf(token, partitions)
    if (home === partition) return undefined
    return `The key ${show(key)} belongs to partition ${home}, not ${partition}. Publish on eventSubject(name, key), and give the servers' mapping ${partitions} partitions.`
  }

  #emit(output: unknown, stamp: Stamp, id: string): void {
    const body = this.#encode(output)
    const subject = this.job.names.subject('matches', tokenOf(stamp.key)!)
    if (typeof body !== 'string') return this.setting.post({ subject, id, body })
    const message = `The match ${id} of key ${show(stamp.key)} ${body}. Use derive to publish less.`
    this.#bury('unpublishable', message, undefined)
  }

  readonly #onRejected = (event: unknown, { code, message }: CepError): void =>
    this.#bury(code as DeadLetter['reason'], message, event)

  #bury(reason: DeadLetter['reason'], message: string, event: unknown): void {
    const { partition } = this.setting
    const { sequence } = this
    const letter: DeadLetter = { reason, message: message.slice(0, 2000), partition, sequence }
    const whole = this.#encode({ ...letter, event })
    this.setting.post({
      subject: this.job.names.subject('dead', reason),
      id: `${sequence}.${this.#buried++}`,
      body: typeof whole === 'string' ? this.#utf8.encode(JSON.stringify(letter)) : whole,
    })
  }

  /** A body, or why there is none. */
  #encode(value: unknown): Uint8Array | string {
    try {
      const body = this.#utf8.encode(JSON.stringify(value))
      return body.length <= this.setting.largestBody
        ? body
        : `has ${body.length} bytes, more than the server's max_payload allows`
    } catch (error) {
      return `can't be written as JSON (${String(error)})`
    }
  }
}

function isDeeper(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return depth === 0 || Object.values(value).some((field) => isDeeper(field, depth - 1))
}
