// A program is plain data that is both printed and run, so the code shown can't differ from what ran.
import type { OperatorFunction } from 'rxjs'
import { absence, conjunction, consume, cooldown, countWindow, deferred, detect } from 'rxjs-cep'
import { eventWindow, maxMatches, partitionBy, select, sequence, sessionWindow } from 'rxjs-cep'
import { silence, slidingWindow, sustained, threshold, tumblingWindow } from 'rxjs-cep'
import { type Diagram, diagram } from 'rxjs-cep/testing'

const LIBRARY = {
  absence,
  conjunction,
  consume,
  cooldown,
  countWindow,
  deferred,
  eventWindow,
  maxMatches,
  partitionBy,
  select,
  sequence,
  sessionWindow,
  silence,
  slidingWindow,
  sustained,
  threshold,
  tumblingWindow,
}

/** Stands for the function `(e) => e.name`. */
export class Field {
  constructor(readonly name: string) {}
}

/** Stands for the function `(s) => s.step(…).many(…)`, with one call for each of `calls`. */
export class Chain {
  constructor(readonly calls: readonly (readonly [method: string, ...args: Argument[]])[]) {}
}

export type Argument =
  string | number | boolean | Field | Chain | { readonly [name: string]: Argument }
export type Call = readonly [name: keyof typeof LIBRARY, ...args: Argument[]]

export interface Program {
  /** The arguments of `detect`. */
  readonly steps: readonly Call[]
  readonly marbles: string
  /** The events that the letters stand for, if not the usual ones. */
  readonly values?: Readonly<Record<string, Argument>>
}

type Untyped = (...args: unknown[]) => unknown

export function run({ steps, marbles, values = {} }: Program): Diagram<unknown> {
  const parts = steps.map(([name, ...args]) => (LIBRARY[name] as Untyped)(...args.map(evaluate)))
  const rule = (detect as Untyped)(...parts) as OperatorFunction<unknown, unknown>
  return diagram(rule, marbles, { values })
}

function evaluate(argument: Argument): unknown {
  if (argument instanceof Field) return (event: Record<string, unknown>) => event[argument.name]
  if (!(argument instanceof Chain)) return argument
  return (builder: unknown) =>
    argument.calls.reduce(
      (sofar, [method, ...args]) => (sofar as Record<string, Untyped>)[method]!(...args),
      builder,
    )
}
