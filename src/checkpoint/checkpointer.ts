import { totalOf } from '../engine/budget.js'
import { type Description, partsWith } from '../engine/description.js'
import { CepError, show } from '../engine/errors.js'
import type { Recorder } from '../engine/run.js'
import type { KeyRecord } from '../engine/saving.js'
import { compare, firstDifference, isUnchanged } from './change.js'
import { checkFormat, FORMAT, ofAnotherRule, type Stored, toText, unusable } from './format.js'
import { convert } from './format-1/convert.js'
import type { Signature } from './outline.js'
import { RowCodec } from './row-codec.js'
import {
  loadSnapshot,
  type Row,
  RowWriter,
  type Running,
  saveRoot,
  type Snapshot,
} from './snapshot.js'

/** The id and time of each output that was emitted after the snapshot, and must not be again. */
export type Sent = readonly (readonly [id: string, time: number])[]

/** What is saved beside the rule's state. */
export interface Progress {
  readonly position: unknown
  readonly sent: Sent
}

/** What a store of rows must write, in this order. */
export interface RowChanges {
  readonly head: string
  /** Whether these rows replace all that it has. */
  readonly whole: boolean
  /** A row with no text is deleted. */
  readonly rows: readonly (readonly [name: string, text: string | undefined])[]
}

interface Head {
  readonly format: number
  readonly rule: Signature
  readonly sent: Sent
  readonly numbered: number
  readonly root: string
}

/** With this many more changed keys than held ones, it is cheaper to stop counting and save them all. */
const MOST_FORGOTTEN = 100_000

/** Writes one run as a checkpoint and reads it back. It knows which keys have changed, and no store. */
export class Checkpointer {
  /** Undefined while the next save must have every key. */
  #changed: Set<KeyRecord> | undefined
  readonly #codec: RowCodec

  constructor(
    private readonly rule: Description,
    private readonly signature: Signature,
    /** Names the store, for messages. */
    private readonly place: string,
    private readonly running: () => Running,
    /** Told of each key whose state can't be saved. The checkpoint has all the others. */
    private readonly onUnsavable: (error: CepError) => void,
  ) {
    this.#codec = new RowCodec(partsWith<Recorder>(rule, 'record').length > 0)
  }

  /** Give this to the run, if `toRows` is to leave out the keys that are as they were. */
  readonly onChange = (record: KeyRecord): void => {
    const size = this.#changed?.add(record).size ?? 0
    if (
      size > MOST_FORGOTTEN &&
      size > MOST_FORGOTTEN + totalOf(this.running().run.port.budget, 'keys')
    ) {
      this.#changed = undefined
    }
  }

  /** Fills a run that has not begun. */
  load(stored: Stored): Progress {
    try {
      return this.#load(stored)
    } catch (cause) {
      if (cause instanceof CepError) throw cause
      const problem = `is damaged, or a function of the rule failed on what it holds (${String(cause)})`
      throw unusable(this.place, problem, 'Mend that or put back a copy')
    }
  }

  #load({ format, head, rows }: Stored): Progress {
    const { rule, signature, place } = this
    const running = this.running()
    if (format === 1) {
      const { snapshot, change, sent } = convert(head, [...rows].join('\n'), rule, signature, place)
      return { position: loadSnapshot(running, snapshot, change), sent }
    }
    const saved = JSON.parse(head) as Head
    checkFormat(saved.format, place)
    const [was, is] = [saved.rule.version, signature.version].map((one) =>
      one === null ? 'not set' : show(one),
    )
    if (was !== is) throw ofAnotherRule(place, `its version was ${was}, and is now ${is}`)
    const change = compare(saved.rule, signature)
    const difference = firstDifference(change)
    if (difference) throw ofAnotherRule(place, difference)
    this.#codec.numbered = saved.numbered
    const position = loadSnapshot(running, this.#snapshotOf(saved.root, rows), change)
    this.#codec.finishLoading()
    if (isUnchanged(change)) this.#changed = new Set()
    return { position, sent: saved.sent }
  }

  /** The whole state as it is now. What is sent until the text is asked for can still be added. */
  toText(position: unknown): (sent: Sent, otherRows?: readonly string[]) => string {
    const writer = new RowWriter()
    const root = this.#codec.encode(saveRoot(this.running(), position, writer))
    const rows: string[] = []
    writer.forEachKey((record) => {
      const text = this.#textOf(record, writer)
      if (text !== undefined) rows.push(text)
    })
    return (sent, otherRows = []) => toText(this.#head(root, sent), rows.concat(otherRows))
  }

  /** As `toText`, with only the keys that changed since the last call. If they could not be written, call `forgetSaved`. */
  toRows(position: unknown): (sent: Sent) => RowChanges {
    const changed = this.#changed
    const writer = new RowWriter()
    const root = this.#codec.encode(saveRoot(this.running(), position, writer))
    const rows: [string, string | undefined][] = []
    const add = (record: KeyRecord): void => {
      const { parent, id, isHeld } = record
      const name = `${parent.serial} ${typeof id === 'string' ? JSON.stringify(id) : `${typeof id} ${String(id)}`}`
      rows.push([name, isHeld ? this.#textOf(record, writer) : undefined])
    }
    if (changed) changed.forEach(add)
    else writer.forEachKey(add)
    this.#changed = new Set()
    return (sent) => ({ head: this.#head(root, sent), whole: !changed, rows })
  }

  /** Has the next `toRows` give every key. */
  forgetSaved(): void {
    this.#changed = undefined
  }

  #head(root: string, sent: Sent): string {
    const { numbered } = this.#codec
    return JSON.stringify({
      format: FORMAT,
      rule: this.signature,
      sent,
      numbered,
      root,
    } satisfies Head)
  }

  #textOf(record: KeyRecord, writer: RowWriter): string | undefined {
    try {
      return `${record.parent.serial} ${this.#codec.encode(writer.rowOf(record))}`
    } catch (cause) {
      if (!(cause instanceof CepError)) throw cause
      const message = `The key ${show(record.key)} was left out of the checkpoint in ${this.place}. ${cause.message}`
      this.onUnsavable(new CepError('storage', message, cause.event, { cause }))
      return undefined
    }
  }

  /** Rows stay text until they are asked for, so that only one is ever in both forms. */
  #snapshotOf(root: string, rows: Iterable<string>): Snapshot {
    const codec = this.#codec
    const tables = new Map<number, string[]>()
    for (const row of rows) {
      const serial = parseInt(row, 10)
      if (tables.get(serial)?.push(row) === undefined) tables.set(serial, [row])
    }
    return {
      root: codec.decode(root),
      *rowsOf(serial): Iterable<Row> {
        const start = `${serial} `.length
        for (const row of tables.get(serial) ?? []) yield codec.decode(row.slice(start))
      },
    }
  }
}
