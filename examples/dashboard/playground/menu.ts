import type { FieldName } from './choices.js'
import { type Argument, type Call, Chain, Comparison, Field, Rule } from './program.js'

interface Settings {
  readonly limit: number
  readonly rows: string
  readonly emit: string
}

export interface Pattern {
  readonly label: string
  /** The fields that it heeds, beyond those that every pattern does. */
  readonly fields: readonly FieldName[]
  readonly call: (settings: Settings) => Call
}

export interface Context {
  readonly label: string
  /** What its size counts, if it has one. */
  readonly unit?: 'milliseconds' | 'events'
  readonly call?: (size: number) => Call
}

const MATCHING = ['select', 'consume', 'deferred'] as const
const A_THEN_B = { a: 'a', b: 'b' }
const VALUE = new Field('value')

export const PATTERNS: Readonly<Record<string, Pattern>> = {
  sequence: {
    label: 'sequence: a, then b',
    fields: MATCHING,
    call: ({ limit }) => ['sequence', A_THEN_B, { within: limit }],
  },
  many: {
    label: 'sequence: one or more a, then b',
    fields: MATCHING,
    call: ({ limit }) => [
      'sequence',
      new Chain([
        ['many', 'as', 'a'],
        ['step', 'b', 'b'],
      ]),
      { within: limit },
    ],
  },
  not: {
    label: 'sequence: a, no c, then b',
    fields: MATCHING,
    call: ({ limit }) => [
      'sequence',
      new Chain([
        ['step', 'a', 'a'],
        ['not', 'c'],
        ['step', 'b', 'b'],
      ]),
      { within: limit },
    ],
  },
  conjunction: {
    label: 'conjunction: a and b, any order',
    fields: MATCHING,
    call: ({ limit }) => ['conjunction', A_THEN_B, { within: limit }],
  },
  nested: {
    label: 'nested: (a and b), then c',
    fields: MATCHING,
    call: ({ limit }) => [
      'sequence',
      { both: new Rule(['conjunction', A_THEN_B]), c: 'c' },
      { within: limit },
    ],
  },
  cycles: {
    label: 'nested: (a, then b) three times',
    fields: MATCHING,
    call: ({ limit }) => [
      'sequence',
      new Chain([['many', 'cycles', new Rule(['sequence', A_THEN_B]), { min: 3 }]]),
      { within: limit },
    ],
  },
  rows: {
    label: 'matchRecognize: a row pattern',
    fields: ['rows'],
    call: ({ limit, rows }) => [
      'matchRecognize',
      { pattern: rows, define: define(rows), within: limit },
    ],
  },
  absence: {
    label: 'absence: a, and no b in time',
    fields: ['emit'],
    // An absence is never cleared, so its only other choice is the whole lifecycle.
    call: ({ limit, emit }) => [
      'absence',
      { after: 'a', missing: 'b', within: limit, ...(emit === 'lifecycle' && { emit }) },
    ],
  },
  rolling: {
    label: 'rolling: count and sum of digits',
    fields: ['deferred'],
    call: ({ limit }) => [
      'rolling',
      {
        of: 'digit',
        over: limit,
        stats: { count: { aggregate: 'count' }, sum: { aggregate: 'sum', value: VALUE } },
      },
    ],
  },
  threshold: {
    label: 'threshold: at least two a',
    fields: ['emit', 'consume', 'deferred'],
    call: ({ limit, emit }) => ['threshold', { of: 'a', over: limit, atLeast: 2, emit }],
  },
  sustained: {
    label: 'sustained: a holds, until b',
    fields: ['emit'],
    call: ({ limit, emit }) => ['sustained', { when: 'a', until: 'b', for: limit, emit }],
  },
  silence: {
    label: 'silence: no event at all',
    fields: ['emit'],
    call: ({ limit, emit }) => ['silence', { for: limit, emit }],
  },
}

export const CONTEXTS: Readonly<Record<string, Context>> = {
  none: { label: 'the whole stream' },
  partition: {
    label: 'partitions: lower and UPPER case',
    call: () => ['partitionBy', new Field('user')],
  },
  tumbling: {
    label: 'tumbling windows',
    unit: 'milliseconds',
    call: (size) => ['tumblingWindow', { size }],
  },
  sliding: {
    label: 'sliding windows',
    unit: 'milliseconds',
    call: (size) => ['slidingWindow', { size, every: Math.ceil(size / 2) }],
  },
  session: {
    label: 'sessions, ended by a gap',
    unit: 'milliseconds',
    call: (gap) => ['sessionWindow', { gap }],
  },
  count: {
    label: 'windows of so many events',
    unit: 'events',
    call: (size) => ['countWindow', { size }],
  },
  event: {
    label: 'windows from an a to a c',
    call: () => ['eventWindow', { open: 'a', close: 'c' }],
  },
}

/** The conditions for the names in a row pattern. A name that gets none fits any event. */
function define(rows: string): Argument {
  const names = rows.match(/[\p{L}_][\p{L}\d_]*/gu) ?? []
  return Object.fromEntries(
    names.flatMap((name): [string, Argument][] => {
      if (name === 'up' || name === 'down')
        return [[name, new Comparison(name === 'up' ? '>' : '<')]]
      return name.length === 1 ? [[name, name]] : []
    }),
  )
}
