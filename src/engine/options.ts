import { refuse, show } from './errors.js'

/** Refuses unknown options, so that a misspelt one isn't silently ignored. `known` is space-separated. */
export function checkOptions(options: object, operator: string, known: string): void {
  const names = known.split(' ')
  if (typeof options !== 'object' || options === null) {
    refuse(`${operator} got ${show(options)}. Pass an object with: ${names.join(', ')}.`)
  }
  for (const name of Object.keys(options)) oneOf(name, `${operator}: an option`, names)
}

export function oneOf<const T>(value: T, option: string, choices: readonly T[]): T {
  return choices.includes(value)
    ? value
    : refuse(`${option} is ${show(value)}. Write one of: ${choices.map(show).join(', ')}.`)
}

/** A whole number from `least` up, or `Infinity`. */
export function toCount(value: number, option: string, least = 1): number {
  return (Number.isInteger(value) || value === Infinity) && value >= least
    ? value
    : refuse(`${option} is ${show(value)}. Write a whole number, ${least} or more.`)
}

export function toFunction<F>(value: F, option: string): F {
  return typeof value === 'function'
    ? value
    : refuse(`${option} is ${show(value)}. Pass a function.`)
}

/** As `toFunction`, for an option that may be left out. */
export function toOptionalFunction<F>(value: F, option: string): F {
  return value === undefined ? value : toFunction(value, option)
}

/** A deep copy of the arrays and plain objects in a value, which nobody can change afterwards. */
export function frozen<T>(value: T): T {
  if (Array.isArray(value)) return Object.freeze(value.map(frozen)) as T
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value
  const fields = Object.entries(value).map(([name, field]) => [name, frozen(field)])
  return Object.freeze(Object.fromEntries(fields)) as T
}
