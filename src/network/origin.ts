import type { Stamp } from '../engine/match.js'
import type { Scope } from '../engine/scope.js'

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

/** The innermost key, category and window that something lies in. */
export interface Place {
  key?: unknown
  category?: string
  window?: { readonly start: number; readonly end?: number }
}

/** Fills in what `place` lacks from the contexts around a scope. */
export function locate<T extends Place>(place: T, scope: (Scope & Place) | undefined): T {
  for (; scope; scope = scope.parent) {
    const { key, category, window } = scope
    if (key !== undefined && place.key === undefined) place.key = key
    if (category !== undefined) place.category ??= category
    if (window) place.window ??= window
  }
  return place
}
