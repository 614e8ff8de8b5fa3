import type { Description } from '../engine/description.js'
import { refuse, show } from '../engine/errors.js'

/** The name by which a rule reads the operator's own source. */
export const SOURCE = 'source'

/** One rule of a network or chain. */
export interface Member {
  /** Unset in a chain, whose rules have no names. */
  readonly name: string | undefined
  readonly rule: Description
  readonly readsSource: boolean
  /** The members that it reads, by their place in the plan; all come before it. */
  readonly inputs: readonly number[]
  readonly isOutput: boolean
}

/** Members in the order in which they run at one instant. */
export type Plan = readonly Member[]

/** A rule as the user wrote it. */
export interface Declaration {
  readonly name: string
  readonly from: readonly string[]
  readonly rule: Description
}

/** Puts rules in declared order, except that each follows all that it reads. */
export function toPlan(
  declarations: readonly Declaration[],
  outputs: readonly string[] | undefined,
): Plan {
  const declared = new Map(declarations.map((declaration) => [declaration.name, declaration]))
  const names = [...declared.keys()]
  const places = new Map<string, number>()
  const plan: Member[] = []

  function place(name: string, path: readonly string[]): number {
    const placed = places.get(name)
    if (placed !== undefined) return placed
    const declaration = declared.get(name)
    if (!declaration) {
      refuse(
        `network: ${reading([...path, name])}, which is no rule. Write one of: ${list([SOURCE, ...names])}.`,
      )
    }
    if (path.includes(name)) {
      refuse(
        `network: the rules form a cycle: ${reading([...path.slice(path.indexOf(name)), name])}. Keep what feeds back in an eventStore, and query it from the earlier rule.`,
      )
    }
    const { from, rule } = declaration
    const inputs = from
      .filter((input) => input !== SOURCE)
      .map((input) => place(input, [...path, name]))
    const isOutput = outputs?.includes(name) ?? true
    places.set(name, plan.length)
    return plan.push({ name, rule, readsSource: from.includes(SOURCE), inputs, isOutput }) - 1
  }

  for (const name of names) place(name, [])
  for (const name of outputs ?? []) {
    if (!declared.has(name)) {
      refuse(`network: the output ${show(name)} is no rule. Write one of: ${list(names)}.`)
    }
  }
  return plan
}

/** What a network or chain has in common with its members. */
export function traitsOf(plan: Plan): Partial<Description> {
  const rules = plan.map(({ rule }) => rule)
  return {
    inner: rules,
    stages: rules.reduce((stages, rule) => stages + rule.stages, 0),
    attachments: [...new Set(rules.flatMap((rule) => rule.attachments))],
    followers: rules.reduce((all, rule) => ({ ...all, ...rule.followers }), {}),
    hosted: rules.some((rule) => rule.hosted),
    windowed: plan.some(({ rule, readsSource }) => readsSource && rule.windowed),
    intervals: plan.some(({ rule, isOutput }) => isOutput && rule.intervals),
  }
}

/** What to call a rule that has no name: the pattern that makes its outputs. */
export function patternOf(rule: Description): string {
  const last = rule.inner.at(-1)
  return last && rule.name !== 'network' ? patternOf(last) : rule.name
}

function reading([first, ...rest]: readonly string[]): string {
  return `${show(first)} reads ${rest.map(show).join(', which reads ')}`
}

function list(names: readonly string[]): string {
  return names.map(show).join(', ')
}
