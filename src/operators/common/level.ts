import { refuse, show } from '../../engine/errors.js'

/** Exactly one of the fields. */
export type OneOf<Fields> = {
  [Name in keyof Fields]: { readonly [Given in Name]: Fields[Given] } & {
    readonly [Other in Exclude<keyof Fields, Name>]?: undefined
  }
}[keyof Fields]

export interface Bounds {
  /** Holds when the value is greater than this. */
  above: number
  /** Holds when the value is this or greater. */
  atLeast: number
  /** Holds when the value is less than this. */
  below: number
  /** Holds when the value is this or less. */
  atMost: number
}

/** A parsed bound with its clear level. */
export interface Level {
  /** 1 if high values qualify, and -1 if low ones do. */
  readonly sign: number
  /** The bound and the clear level, for the rule's description. */
  readonly numbers: object
  readonly holds: (value: number) => boolean
  /** Whether a value that doesn't hold also ends a raised alarm. */
  readonly clears: (value: number) => boolean
}

/** Parses the bound among `options`; undefined if they have `when` in its place. */
export function toLevel(
  options: Partial<Bounds> & { readonly when?: unknown; readonly clearAt?: unknown },
  operator: string,
): Level | undefined {
  const names = ['above', 'atLeast', 'below', 'atMost', 'when'] as const
  const given = names.filter((name) => options[name] !== undefined)
  const [name] = given
  if (!name || given.length > 1) {
    refuse(
      `${operator} has ${given.join(' and ') || 'no condition'}. Write exactly one of: ${names.join(', ')}.`,
    )
  }
  if (name === 'when') {
    if (options.clearAt === undefined) return undefined
    refuse(`${operator}: clearAt needs a bound such as above. With when, write until.`)
  }
  const bound = toNumber(options[name], `${operator}: ${name}`)
  const clearAt = toNumber(options.clearAt ?? bound, `${operator}: clearAt`)
  const sign = name === 'above' || name === 'atLeast' ? 1 : -1
  if (sign * clearAt > sign * bound) {
    refuse(
      `${operator}: clearAt is ${clearAt}, which is past ${name}: ${bound}. Write ${bound} or ${sign > 0 ? 'less' : 'more'}.`,
    )
  }
  const strict = name === 'above' || name === 'below'
  return {
    sign,
    numbers: { [name]: bound, clearAt },
    holds: (value) => sign * value > sign * bound || (!strict && value === bound),
    clears: (value) => sign * value <= sign * clearAt,
  }
}

function toNumber(value: unknown, option: string): number {
  return typeof value === 'number' && !Number.isNaN(value)
    ? value
    : refuse(`${option} is ${show(value)}. Write a number.`)
}
