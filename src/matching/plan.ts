/**
 * What a `sequence` or `conjunction` needs at run time, worked out once. A *stage* is one place in
 * the order, a *part* is one of its operands, and a *guard* is a kind of event that ends a gap:
 * `not`, `notNext` and `until` are guards, and so is a `'nearest'` step's own operand.
 */
import type { Span } from '../engine/duration.js'
import type { Selector, Settings } from '../engine/machine.js'
import type { Test } from '../engine/operand.js'
import { createQueue, type Queue } from './queue.js'

/** What may lie between two bound events: anything, nothing that fits the later step, or nothing. */
export type Gap = 'any' | 'nearest' | 'strict'

export type Condition = (event: unknown, earlier: Record<string, unknown>) => boolean

/** One call of the builder, with its options parsed. */
export interface Element {
  readonly kind: 'step' | 'many' | 'all' | 'any' | 'not' | 'notNext'
  readonly operands: readonly (readonly [name: string, test: Test])[]
  readonly where: Condition | undefined
  readonly gap: Gap
  readonly within: Span
  /** 0 if it may bind nothing. */
  readonly min: number
  readonly max: number
  readonly inner: Gap
  readonly innerWithin: Span
  readonly until: Test | undefined
  /** `where`, and what else a list asks of a member after the first. */
  readonly joins: Condition | undefined
}

export interface Pattern {
  readonly elements: readonly Element[]
  readonly within: Span
  readonly emit: 'matches' | 'timeouts' | 'both'
}

export interface Guard {
  readonly queue: number
  readonly test: Test
  readonly where: Condition | undefined
  readonly adjacent: boolean
  /** The parts whose events begin a gap that it can end. */
  readonly sources: readonly number[]
  /** Whether it is enough to set `limit` on their slots, with no queue of its own. */
  readonly marks: boolean
}

/** The conditions on one gap. Those with a `where` cost more, and are tested last. */
export interface Crossing {
  readonly strict: boolean
  readonly within: Span
  readonly guards: readonly Guard[]
  readonly conditional: readonly Guard[]
}

export interface Stage {
  readonly element: Element
  readonly parts: Part[]
  /** The parts that can come directly before it. */
  readonly sources: readonly number[]
  /** Whether a candidate can begin here. */
  readonly leading: boolean
  readonly entry: Crossing
  readonly inner: Crossing
  next: Stage | undefined
  /** Whether what follows depends on nothing but this stage's last event. */
  independent: boolean
  /** The time limits that start at each of its events, shortest first. */
  lapses: Span[]
}

export interface Part {
  /** Also the index of its queue. */
  readonly index: number
  readonly name: string
  readonly test: Test
  readonly stage: Stage
  readonly selector: Selector
  readonly consumed: boolean
  /** The guards that hear of the events which fit it. */
  readonly feeds: Guard[]
  /** Stands in for its queue where its event is needed for one round only. */
  readonly passing: Queue | undefined
}

export interface Plan extends Pattern {
  readonly stages: readonly Stage[]
  readonly parts: readonly Part[]
  readonly guards: readonly Guard[]
  /** The guards that no part feeds. */
  readonly negations: readonly Guard[]
  /** The gap from the last event to the deadline, if it has a `not`. */
  readonly trailing: Crossing | undefined
  readonly deferred: boolean
  /** Whether any `where` needs the earlier events. */
  readonly conditional: boolean
  /** Whether anything but `within` can end a first event's chances. */
  readonly mortal: boolean
}

export const isNegation = ({ kind }: Element): boolean => kind === 'not' || kind === 'notNext'

const byLength = (a: Span, b: Span): number => a.ms - b.ms || +a.inclusive - +b.inclusive

export function toPlan(pattern: Pattern, settings: Settings): Plan {
  const { elements, within } = pattern
  const { select = 'first', consume = 'matched', deferred = false } = settings
  const stages: Stage[] = []
  const parts: Part[] = []
  const guards: Guard[] = []
  const negations: Guard[] = []
  const firstGuard = elements.flatMap((e) => (isNegation(e) ? [] : e.operands)).length
  let sources: number[] = []
  let pending: Guard[] = []
  let leading = true

  function guard(
    test: Test,
    where?: Condition,
    from = sources,
    marks = false,
    adjacent = false,
  ): Guard {
    const queue = firstGuard + guards.length
    // A mark holds whichever step comes next, so the step before must be the only source.
    marks &&= !where && !deferred && stages.at(-1)!.element.min > 0
    guards.push({ queue, test, where, adjacent, sources: from, marks })
    return guards.at(-1)!
  }

  function crossing(gap: Gap, limit: Span, all: Guard[]): Crossing {
    return {
      strict: gap === 'strict',
      within: limit,
      guards: all.filter((one) => !one.marks && !one.where),
      conditional: all.filter((one) => one.where),
    }
  }

  for (const element of elements) {
    const { kind, operands, where, gap, min, inner, until } = element
    if (isNegation(element)) {
      pending.push(guard(operands[0]![1], where, sources, kind === 'not', kind === 'notNext'))
      negations.push(pending.at(-1)!)
    } else {
      const own = operands.map((_, offset) => parts.length + offset)
      const nearest = (gap === 'nearest' && stages.length > 0 ? operands : []).map(([, test]) =>
        guard(test, kind === 'all' ? undefined : where, sources, min > 0),
      )
      const isList = kind === 'many'
      const member = isList && inner === 'nearest' ? [guard('', element.joins, own)] : []
      const stop = until === undefined ? [] : [guard(until, undefined, own)]
      const stage: Stage = {
        element,
        parts: [],
        sources,
        leading,
        entry: crossing(gap, element.within, [...pending, ...nearest]),
        inner: crossing(inner, element.innerWithin, [...stop, ...member]),
        next: undefined,
        independent: false,
        lapses: [],
      }
      const passes = element === elements.at(-1) && !deferred && !isList && kind !== 'all'
      for (const [offset, [name, test]] of operands.entries()) {
        stage.parts.push({
          index: own[offset]!,
          name,
          test,
          stage,
          selector:
            typeof select === 'string'
              ? select
              : (Object.hasOwn(select, name) && (select as Record<string, Selector>)[name]) ||
                'first',
          consumed: Array.isArray(consume) ? consume.includes(name) : consume !== 'none',
          feeds: [...nearest.slice(offset, offset + 1), ...member],
          passing: passes ? createQueue() : undefined,
        })
      }
      negations.push(...stop)
      parts.push(...stage.parts)
      if (stages.length > 0) stages.at(-1)!.next = stage
      stages.push(stage)
      sources = min > 0 ? own : [...sources, ...own]
      if (min > 0) pending = []
      leading &&= min === 0
    }
  }

  const trailing = pending.length > 0 ? crossing('any', within, pending) : undefined
  for (const stage of stages) {
    const { element } = stage
    const followers = stages.filter((other) => other.sources.includes(stage.parts[0]!.index))
    const limits = [stage.inner.within, ...followers.map((other) => other.entry.within)]
    stage.independent =
      !deferred && !elements.slice(elements.indexOf(element) + 1).some((e) => e.where)
    stage.lapses = limits.filter((span) => !deferred && byLength(span, within) < 0).sort(byLength)
    if (stage.leading && (!deferred || trailing)) stage.lapses.push(within)
  }
  return {
    ...pattern,
    stages,
    parts,
    guards,
    negations,
    trailing,
    deferred,
    conditional: elements.some((element) => element.where),
    mortal:
      guards.length > 0 ||
      elements.some((e) => e.kind === 'many' || e.gap === 'strict' || e.within.ms < Infinity),
  }
}
