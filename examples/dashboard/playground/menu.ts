import { type Call, Chain, Field, type Program } from './program.js'

interface Option<Result> {
  readonly label: string
  readonly call: (amount: number) => Result
}

export const PATTERNS = {
  sequence: {
    label: 'sequence: a, then b',
    call: (within) => ['sequence', { a: 'a', b: 'b' }, { within }],
  },
  many: {
    label: 'sequence: one or more a, then b',
    call: (within) => [
      'sequence',
      new Chain([
        ['many', 'as', 'a'],
        ['step', 'b', 'b'],
      ]),
      { within },
    ],
  },
  not: {
    label: 'sequence: a, no c, then b',
    call: (within) => [
      'sequence',
      new Chain([
        ['step', 'a', 'a'],
        ['not', 'c'],
        ['step', 'b', 'b'],
      ]),
      { within },
    ],
  },
  conjunction: {
    label: 'conjunction: a and b, any order',
    call: (within) => ['conjunction', { a: 'a', b: 'b' }, { within }],
  },
  absence: {
    label: 'absence: a, and no b in time',
    call: (within) => ['absence', { after: 'a', missing: 'b', within }],
  },
  threshold: {
    label: 'threshold: at least two a',
    call: (over) => ['threshold', { of: 'a', over, atLeast: 2, emit: 'changes' }],
  },
  sustained: {
    label: 'sustained: a holds, until b',
    call: (time) => ['sustained', { when: 'a', until: 'b', for: time, emit: 'changes' }],
  },
  silence: {
    label: 'silence: no event at all',
    call: (time) => ['silence', { for: time, emit: 'changes' }],
  },
} satisfies Record<string, Option<Call>>

export const CONTEXTS = {
  none: { label: 'the whole stream', call: () => undefined },
  partition: {
    label: 'partitions: lower and UPPER case',
    call: () => ['partitionBy', new Field('user')],
  },
  tumbling: { label: 'tumbling windows', call: (size) => ['tumblingWindow', { size }] },
  sliding: {
    label: 'sliding windows',
    call: (size) => ['slidingWindow', { size, every: Math.ceil(size / 2) }],
  },
  session: { label: 'sessions, ended by a gap', call: (gap) => ['sessionWindow', { gap }] },
  count: { label: 'windows of so many events', call: (size) => ['countWindow', { size }] },
  event: {
    label: 'windows from an a to a c',
    call: () => ['eventWindow', { open: 'a', close: 'c' }],
  },
} satisfies Record<string, Option<Call | undefined>>

/** The form, as it is filled in. An empty field leaves its policy out. */
export interface Choices {
  readonly marbles: string
  readonly pattern: keyof typeof PATTERNS
  readonly limit: string
  readonly context: keyof typeof CONTEXTS
  readonly size?: string
  readonly select?: string
  readonly consume?: string
  readonly deferred?: string
  readonly cooldown?: string
  readonly maxMatches?: string
}

export function toProgram(choices: Choices): Program {
  const { marbles, select, consume, deferred, cooldown, maxMatches } = choices
  const steps: (Call | '' | undefined)[] = [
    PATTERNS[choices.pattern].call(Number(choices.limit)),
    select && ['select', select],
    consume && ['consume', consume],
    deferred && ['deferred'],
    cooldown && ['cooldown', Number(cooldown)],
    maxMatches && ['maxMatches', Number(maxMatches)],
    CONTEXTS[choices.context].call(Number(choices.size)),
  ]
  return {
    steps: steps.filter((step) => typeof step === 'object'),
    marbles,
    ...(choices.context === 'partition' && { values: byCase(marbles) }),
  }
}

/** Gives the events two users to be told apart by. */
function byCase(marbles: string): NonNullable<Program['values']> {
  const letters = marbles.replace(/(?<=^| )[\d.]+(ms|s|m)(?= |$)/g, '').match(/[^-|#()^ ]/gu) ?? []
  return Object.fromEntries(
    letters.map((letter) => {
      const type = letter.toLowerCase()
      return [letter, { type, user: letter === type ? 'lower' : 'UPPER' }]
    }),
  )
}
