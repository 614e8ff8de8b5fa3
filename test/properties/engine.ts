import { from, type OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import type { Result } from '../oracle/evaluate.js'
import { type Element, type Event, isNegation, type Limit, type Rule } from '../oracle/rule.js'
import { hasStepLimits } from './generators.js'

export type Operator = OperatorFunction<Event, Result>

// The rules are made at run time, so the library's precise types have nothing to work with.
type Builder = Record<Element['kind'], (...parts: unknown[]) => Builder>
type Make = (...parts: unknown[]) => (rule: Operator) => Operator
const loose = cep as unknown as Record<keyof typeof cep, Make>

const toLimit = (limit?: Limit) =>
  typeof limit === 'object' ? cep.inclusive(limit.inclusive) : limit

const defined = (options: object) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))

function add(builder: Builder, element: Element): Builder {
  const { kind, operands, whole, where = whole, within, innerWithin, ...rest } = element
  const options = defined({
    ...rest,
    where,
    within: toLimit(within),
    innerWithin: toLimit(innerWithin),
  })
  const [name, operand] = Object.entries(operands)[0]!
  if (isNegation(element)) return builder[kind](operand, options)
  if (kind === 'all' || kind === 'any') return builder[kind](operands, options)
  return builder[kind](name, operand, options)
}

function toPattern({ elements, gap, within, emit }: Rule): unknown {
  const [{ kind, operands, whole }] = elements as [Element]
  const limit = toLimit(within)
  return elements.length === 1 && kind === 'all' && !emit
    ? loose.conjunction(operands, defined({ within: limit, where: whole }))
    : loose.sequence((s: Builder) => elements.reduce(add, s), defined({ gap, within: limit, emit }))
}

function toContext(context: Rule['contexts'][number]) {
  if (context.kind === 'partition') return loose.partitionBy((e: Event) => e.key)
  if (context.kind === 'session') return loose.sessionWindow({ gap: toLimit(context.gap) })
  if (context.kind === 'count') return loose.countWindow({ size: context.size })
  const { kind, size, every } = context
  return kind === 'sliding' ? loose.slidingWindow({ size, every }) : loose.tumblingWindow({ size })
}

/** The same rule, through the public API. */
export function toOperator(rule: Rule): Operator {
  const selectors = Object.entries(rule.select ?? {}).map(([name, one]) => [
    name,
    typeof one === 'string' ? one : { [one.by]: (e: Event) => e.v, take: one.take },
  ])
  return [
    rule.select && loose.select(Object.fromEntries(selectors)),
    rule.consume && loose.consume(rule.consume),
    rule.deferred && loose.deferred(),
    ...rule.contexts.map(toContext),
  ].reduce<Operator>((inner, wrap) => (wrap ? wrap(inner) : inner), toPattern(rule) as Operator)
}

export function replay(operator: Operator, events: Event[], options: object = {}): Result[] {
  const results: Result[] = []
  let failure: { error: unknown } | undefined
  from(events)
    .pipe(loose.eventTime((e: Event) => e.at, options)(operator))
    .subscribe({ next: (result) => results.push(result), error: (error) => (failure = { error }) })
  if (failure) throw failure.error
  return results
}

/** One line for a result, with its events by their place in the stream. */
export function line({ events, start, end, timedOut, key, window }: Result): string {
  const bound = Object.entries(events)
    .map(
      ([name, one]) =>
        `${name}=${Array.isArray(one) ? `[${one.map((e) => e.id).join()}]` : one!.id}`,
    )
    .sort()
  const flag = timedOut === undefined ? '' : ` timedOut=${timedOut}`
  return `${key ?? ''}/${window?.start ?? ''} ${start}-${end} ${bound.join(' ')}${flag}`
}

/**
 * Lines in order, but for what the rules leave open: the order of keys that close together, and of
 * timeouts that steps' own limits cause at one instant.
 */
export function lines(rule: Rule, results: Result[]): string[] {
  const isLoose = (rule.emit ?? 'matches') !== 'matches' && hasStepLimits(rule)
  const label = (result: Result) =>
    isLoose ? line(result) : rule.deferred ? (result.key ?? '') : ''
  return results
    .toSorted((a, b) => (a.end === b.end ? label(a).localeCompare(label(b)) : 0))
    .map(line)
}
