import type { OperatorFunction } from 'rxjs'
import { absence, conjunction, consume, cooldown, countWindow, deferred, detect } from 'rxjs-cep'
import { eventWindow, matchRecognize, maxMatches, partitionBy, rolling, select } from 'rxjs-cep'
import { sequence, sessionWindow, silence, slidingWindow, sustained } from 'rxjs-cep'
import { threshold, tumblingWindow } from 'rxjs-cep'
import { type Argument, type Call, Chain, Comparison, Field, Rule } from './program.js'

const LIBRARY = {
  absence,
  conjunction,
  consume,
  cooldown,
  countWindow,
  deferred,
  eventWindow,
  matchRecognize,
  maxMatches,
  partitionBy,
  rolling,
  select,
  sequence,
  sessionWindow,
  silence,
  slidingWindow,
  sustained,
  threshold,
  tumblingWindow,
}

export type OperatorName = keyof typeof LIBRARY

type Untyped = (...args: unknown[]) => unknown
type Reading = { readonly value: number }

/** Makes the rule that the printed `detect(…)` makes. */
export function toRule(steps: readonly Call[]): OperatorFunction<unknown, unknown> {
  return (detect as Untyped)(...steps.map(call)) as OperatorFunction<unknown, unknown>
}

function call([name, ...args]: Call): unknown {
  return (LIBRARY[name] as Untyped)(...args.map(evaluate))
}

function evaluate(argument: Argument): unknown {
  if (typeof argument !== 'object') return argument
  if (argument instanceof Rule) return call(argument.call)
  if (argument instanceof Field) return (event: Record<string, unknown>) => event[argument.name]
  if (argument instanceof Comparison) {
    return ({ value }: Reading, { previous }: { previous?: Reading }) =>
      !!previous && (argument.sign === '<' ? value < previous.value : value > previous.value)
  }
  if (argument instanceof Chain) {
    return (builder: unknown) =>
      argument.calls.reduce(
        (sofar, [method, ...args]) =>
          (sofar as Record<string, Untyped>)[method]!(...args.map(evaluate)),
        builder,
      )
  }
  return Object.fromEntries(Object.entries(argument).map(([name, part]) => [name, evaluate(part)]))
}
