import type { Machine } from './machine.js'
import type { Port } from './port.js'

/**
 * What an operator does in a rule.
 *
 * - A `'pattern'` is innermost. A network is one too, and has its rules inside.
 * - A `'setting'`, such as `select`, is followed by the machines inside it.
 * - A `'filter'`, such as `cooldown`, passes matches on or holds them back.
 * - A `'projection'` turns matches into other values.
 * - A `'context'` or `'window'` runs instances of the rule, and a `'chain'` feeds it to another.
 * - A `'clock'` gives the run its time, and a `'driver'` starts and saves the run.
 * - An `'observer'` watches the whole run, and changes nothing.
 */
export type Role =
  | 'pattern'
  | 'setting'
  | 'filter'
  | 'projection'
  | 'context'
  | 'window'
  | 'chain'
  | 'clock'
  | 'driver'
  | 'observer'

/** What operators further out ask of a machine. Each feature declares the fields that it reads. */
export type Settings = object

/** What an operator says of itself. Functions in it count only as being there. */
export interface Definition {
  readonly name: string
  /** The options as the user wrote them. */
  readonly options?: unknown
  /** What saved state depends on: kinds, steps and operands, with defaults filled in. */
  readonly shape?: unknown
  /** What may change while the state is kept: bounds, counts, keys, and durations in milliseconds. */
  readonly numbers?: unknown
}

/** An operator of this library, apart from any run of it. It is a frozen tree. */
export interface Description extends Definition {
  readonly role: Role
  /** The rules that it wraps. */
  readonly inner: readonly Description[]
  /** Call it through `compile`. It gets `inner` as an argument, so that a copy can wrap other rules. */
  compile(port: Port, settings: Settings, inner: readonly Description[]): Machine
}

/** Where an operator carries its description. It is registered, so that every copy of the library can read it. */
export const DESCRIPTION: unique symbol = Symbol.for('rxjs-cep.description')

/** A pattern that takes some of `select`, `consume` and `deferred`. */
export interface TakesPolicies {
  readonly policies: readonly string[]
  /** Refuses settings that the pattern can't follow. Once `final`, no more will come. */
  check?(settings: Settings, final: boolean): void
}

/** An operator that only records a value, under its own name, for the machines inside. */
export interface Setting extends Description {
  readonly value: unknown
}

export function compile(rule: Description, port: Port, settings: Settings): Machine {
  return rule.compile(port, settings, rule.inner)
}

/** The operators around a rule's first pattern, outermost first, and then that pattern. */
export function layersOf(rule: Description): Description[] {
  return rule.role === 'pattern' ? [rule] : [rule, ...layersOf(rule.inner[0]!)]
}

/** The outermost of a rule's layers that has this role. */
export function layerWith<T extends Description>(rule: Description, role: Role): T | undefined {
  return layersOf(rule).find((layer) => layer.role === role) as T | undefined
}

/** Every operator in a rule, outermost first, that has the member which marks a feature. */
export function partsWith<T>(rule: Description, member: keyof T): (Description & T)[] {
  const inside = rule.inner.flatMap((inner) => partsWith<T>(inner, member))
  return member in rule ? [rule as Description & T, ...inside] : inside
}

/** What the rule's own settings say. */
export function settingsOf<T extends Settings>(rule: Description): T {
  const settings = layersOf(rule).filter(({ role }) => role === 'setting') as Setting[]
  return Object.fromEntries(settings.map(({ name, value }) => [name, value])) as T
}

/** Has the pattern check the policies around it. */
export function checkPolicies(rule: Description, final: boolean): void {
  ;(layersOf(rule).at(-1) as Partial<TakesPolicies>).check?.(settingsOf(rule), final)
}
