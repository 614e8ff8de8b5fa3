import type { Stamp } from '../engine/match.js'

/** A symbol, so that no field of a custom pattern's match can be taken for it. */
const RULES = Symbol.for('rxjs-cep.rules')

type Marked = Stamp & { [RULES]?: readonly string[] }

/** The names of the rules that an output came from, through nested networks, outermost first. */
export function rulesOf(stamp: Marked): readonly string[] {
  return stamp[RULES] ?? []
}

/** A copy of the stamp that says which rule of a network it is leaving. */
export function leaving(stamp: Stamp, rule: string): Marked {
  return { ...stamp, [RULES]: [rule, ...rulesOf(stamp)] }
}
