/** Checks what the user wrote for a `sequence` or `conjunction`, and makes its operator. */
import type { OperatorFunction } from 'rxjs'
import { describePattern } from '../engine/description.js'
import { type TimeLimit, toSpan } from '../engine/duration.js'
import { refuse, show } from '../engine/errors.js'
import type { Settings } from '../engine/machine.js'
import { fits, toTest } from '../engine/operand.js'
import { toOperator } from '../engine/operator.js'
import { checkOptions, oneOf, toCount, toFunction } from '../engine/options.js'
import { matcher } from './matcher.js'
import {
  type Bindings,
  type Condition,
  type Element,
  type Gap,
  isNegation,
  type Pattern,
} from './plan.js'
import type { ShortcutFor } from './shortcut.js'

export interface ElementOptions {
  readonly where?: ((event: unknown, earlier?: unknown) => boolean) | undefined
  readonly gap?: Gap | undefined
  readonly within?: TimeLimit
  readonly optional?: boolean
  readonly min?: number
  readonly max?: number
  readonly inner?: Gap
  readonly innerWithin?: TimeLimit
  readonly until?: unknown
  readonly follows?: (event: unknown, members: unknown) => boolean
}

const GAPS: readonly Gap[] = ['any', 'nearest', 'strict']

const OPTIONS: Record<string, string> = {
  step: ' gap within optional',
  many: ' gap within min max inner innerWithin until follows',
  all: ' gap within',
  any: ' gap within',
}

/**
 * The bindings that a `where` may see. Reading a list is noted, because a condition that fails
 * without reading it would fail for every other choice of members too.
 */
function visible({ earlier, wasRead }: Bindings, names: readonly string[]): object {
  const events: Record<string, unknown> = {}
  for (const name of names) {
    const value = earlier[name]
    if (Array.isArray(value)) {
      const get = (): unknown => ((wasRead[name] = true), value)
      Object.defineProperty(events, name, { get, enumerable: true })
    } else if (value !== undefined) events[name] = value
  }
  return events
}

/** `label` names the element in errors. `before` names the operands of the earlier steps. */
export function toElement(
  kind: Element['kind'],
  operands: object,
  options: ElementOptions,
  label: string,
  before: readonly string[],
): Element {
  checkOptions(options, label, `where${OPTIONS[kind] ?? ''}`)
  const { gap = 'any', within = Infinity, optional, min = optional ? 0 : 1, follows } = options
  const { max = Infinity, inner = 'nearest', innerWithin = Infinity } = options
  const entries = typeof operands === 'object' ? Object.entries(operands ?? {}) : []
  if (entries.length === 0) refuse(`${label} got ${show(operands)}. Pass named operands.`)
  const until = options.until === undefined ? undefined : toTest(options.until, `${label}: until`)
  const given = options.where && toFunction(options.where, `${label}: where`)
  if (follows) toFunction(follows, `${label}: follows`)
  // With no earlier step to look at, `where` is just more of the operand.
  const filter = before.length === 0 && kind !== 'all' ? given : undefined
  const group = [...before, ...entries.map(([name]) => name)]
  const where: Condition | undefined =
    filter || !given
      ? undefined
      : kind === 'all'
        ? (_, bindings) => given(visible(bindings, group))
        : (event, bindings) => given(event, visible(bindings, before))
  return {
    kind,
    operands: entries.map(([name, operand]) => {
      const test = toTest(operand, `${label}: the operand ${name}`)
      const narrowed = (event: unknown): boolean =>
        fits(test, event) &&
        (until === undefined || !fits(until, event)) &&
        (!filter || filter(event, {}))
      return [name, filter || until !== undefined ? narrowed : test]
    }),
    where,
    gap: oneOf(gap, `${label}: gap`, GAPS),
    within: toSpan(within, `${label}: within`),
    min: toCount(min, `${label}: min`, 0),
    max: toCount(max, `${label}: max`, min || 1),
    inner: oneOf(inner, `${label}: inner`, GAPS),
    innerWithin: toSpan(innerWithin, `${label}: innerWithin`),
    until,
    joins: follows
      ? (event, bindings) =>
          (!where || where(event, bindings)) && follows(event, bindings.earlier[entries[0]![0]])
      : where,
  }
}

/** `structure` is what the user wrote, which tells one rule from another. */
export function matching<E, A>(
  operator: string,
  structure: unknown,
  pattern: Pattern,
  shortcut: ShortcutFor,
): OperatorFunction<E, A> {
  const steps = pattern.elements.filter((element) => !isNegation(element))
  const names = steps.flatMap(({ operands }) => operands.map(([name]) => name))
  for (const [index, name] of names.entries()) {
    if (names.indexOf(name) < index || /^(\d+|__proto__)$/.test(name)) {
      refuse(`${operator}: ${show(name)} is taken, or a number. Give each operand its own name.`)
    }
  }

  function check({ select, consume, deferred }: Settings, final: boolean): void {
    for (const [name, selector] of Object.entries(typeof select === 'object' ? select : {})) {
      oneOf(name, 'select: an operand', names)
      if (steps.some(({ kind, operands }) => kind === 'many' && operands[0]![0] === name)) {
        oneOf<unknown>(selector, `select: the list ${name}`, ['first', 'last', 'each'])
      }
    }
    if (Array.isArray(consume))
      for (const name of consume) oneOf(name, 'consume: an operand', names)
    if (deferred) oneOf(pattern.emit, 'deferred: emit', ['matches'])
    if (deferred && final && !select) {
      refuse(`A deferred ${operator} needs a selection. Add select('each') or select('first').`)
    }
  }

  const policies = ['select', 'consume', 'deferred']
  return toOperator(
    describePattern(operator, structure, (site) => matcher(site, pattern, shortcut), {
      policies,
      check,
    }),
  )
}
