/** The form as a new visitor finds it. Each field holds its text, and a ticked box holds `'on'`. */
export const DEFAULTS = {
  marbles: '-a-a--b-b--a-c-b--a---------b-|',
  pattern: 'sequence',
  rows: 'a+ b',
  limit: '8',
  emit: 'changes',
  context: 'none',
  size: '10',
  select: 'first',
  consume: 'default',
  deferred: '',
  cooldown: '',
  maxMatches: '',
}

export type FieldName = keyof typeof DEFAULTS
export type Choices = Readonly<Record<FieldName, string>>

export const FIELD_NAMES = Object.keys(DEFAULTS) as FieldName[]

/** A field that can't be used as it is filled in. The message says what to write instead. */
export class Mistake extends Error {
  constructor(
    readonly field: FieldName,
    message: string,
  ) {
    super(message)
  }
}

/** The end of an address that holds the choices. It lists only what differs from the defaults. */
export function toHash(choices: Choices): string {
  const changed = FIELD_NAMES.filter((name) => choices[name] !== DEFAULTS[name])
  return `#${new URLSearchParams(changed.map((name) => [name, choices[name]])).toString()}`
}

export function fromHash(hash: string): Choices {
  return { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(hash.slice(1))) }
}
