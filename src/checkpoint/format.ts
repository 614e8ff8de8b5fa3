/**
 * A stored checkpoint is three lines: the format and a checksum of the rest, a header in JSON,
 * and the snapshot. Raise FORMAT when a machine's state changes shape.
 */
import type { Description } from '../engine/description.js'
import { CepError, refuse, show } from '../engine/errors.js'
import { hash } from './hash.js'
import { outline } from './outline.js'

const FORMAT = 1
const LONGEST_LINE = 400

/** What tells one rule from another. */
export interface Signature {
  readonly fingerprint: string
  /** Only for saying what changed. */
  readonly outline: readonly string[]
}

export interface Contents {
  readonly snapshot: string
  /** The id and time of each output that was emitted after the snapshot, and must not be again. */
  readonly sent: readonly (readonly [string, number])[]
}

export function sign(rule: Description, version: unknown, user: string): Signature {
  if (rule.hosted) {
    refuse(
      `${user}: the rule contains a plain RxJS operator, whose state can't be saved. Move it out of detect, or write it with definePattern.`,
    )
  }
  if (!['undefined', 'string', 'number'].includes(typeof version)) {
    refuse(`${user}: version is ${show(version)}. Write a string or a number.`)
  }
  const lines = outline(rule)
  if (version !== undefined) lines.push(`version ${JSON.stringify(version)}`)
  return {
    fingerprint: hash(lines.join('\n')),
    outline: lines.map((line) => line.slice(0, LONGEST_LINE)),
  }
}

export function pack(signature: Signature, { snapshot, sent }: Contents): string {
  const rest = `${JSON.stringify({ ...signature, sent })}\n${snapshot}`
  return `rxjs-cep checkpoint ${FORMAT} ${hash(rest)}\n${rest}`
}

/** `place` names the store, for messages. */
export function unpack(text: string, signature: Signature, place: string): Contents {
  const [first, format, checksum] = /^rxjs-cep checkpoint (\d+) (\w+)\n/.exec(text) ?? []
  if (!first) throw unusable(place, 'is damaged, or is not a checkpoint', 'Put back a copy')
  if (Number(format) !== FORMAT) {
    const problem = `has format ${format}, and this version of rxjs-cep reads format ${FORMAT}`
    throw unusable(place, problem, 'Run the version that wrote it')
  }
  const rest = text.slice(first.length)
  if (hash(rest) !== checksum) {
    throw unusable(place, 'is damaged: its checksum is wrong', 'Put back a copy')
  }
  const end = rest.indexOf('\n')
  const header = JSON.parse(rest.slice(0, end)) as Signature & Pick<Contents, 'sent'>
  if (header.fingerprint !== signature.fingerprint) {
    const change = difference(header.outline, signature.outline)
    throw unusable(place, `belongs to another rule${change}`, 'Run the rule that wrote it')
  }
  return { snapshot: rest.slice(end + 1), sent: header.sent }
}

export function unusable(place: string, problem: string, remedy: string): CepError {
  return new CepError(
    'storage',
    `The checkpoint in ${place} ${problem}. It was left as it is. ${remedy}, or remove it to start afresh.`,
  )
}

function difference(stored: readonly string[], present: readonly string[]): string {
  const longer = stored.length > present.length ? stored : present
  const at = longer.findIndex((_, index) => stored[index] !== present[index])
  if (at < 0) return ''
  return `: it has ${stored[at] ?? 'nothing'} where this one has ${present[at] ?? 'nothing'}`
}
