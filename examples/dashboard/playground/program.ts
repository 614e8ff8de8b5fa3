// A program is data that is both printed and run, so the code shown can't differ from what ran.
import type { OperatorName } from './evaluate.js'

export interface Program {
  /** The arguments of `detect`. */
  readonly steps: readonly Call[]
  readonly marbles: string
  /** The events that the letters stand for, if not the usual ones. */
  readonly values?: Readonly<Record<string, Argument>>
}

export type Call = readonly [name: OperatorName, ...args: Argument[]]

export type Argument =
  string | number | Field | Comparison | Chain | Rule | { readonly [name: string]: Argument }

/** Stands for the function `(e) => e.name`. */
export class Field {
  constructor(readonly name: string) {}
}

/** Stands for a function that compares an event's `value` with that of the event before it. */
export class Comparison {
  constructor(readonly sign: '<' | '>') {}
}

/** Stands for the function `(s) => s.step(…).many(…)`, with one call for each of `calls`. */
export class Chain {
  constructor(readonly calls: readonly (readonly [method: string, ...args: Argument[]])[]) {}
}

/** Stands for a rule that is an operand of another. */
export class Rule {
  constructor(readonly call: Call) {}
}
