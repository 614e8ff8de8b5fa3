import { type FieldName, Mistake } from './choices.js'

const LARGEST = 1_000_000_000
const UNITS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1e3,
  m: 6e4,
  min: 6e4,
  h: 36e5,
  d: 864e5,
}

/** The milliseconds of a text such as `5s`, or NaN if it is no duration. */
export function toMilliseconds(text: string): number {
  const [, number, unit = ''] = /^(\d+(?:\.\d+)?) ?(ms|min|[smhd])$/i.exec(text) ?? []
  return Math.round(Number(number) * (UNITS[unit.toLowerCase()] ?? NaN))
}

/** Reads a field that holds a whole number. `name` is what the page calls that field. */
export function toAmount(
  field: FieldName,
  typed: string,
  name: string,
  unit: 'milliseconds' | 'events' | 'matches',
): number {
  const text = typed.trim()
  const isInRange = (amount: number): boolean => amount >= 1 && amount <= LARGEST
  if (/^\d+$/.test(text) && isInRange(+text)) return +text
  const meant = toMilliseconds(text)
  throw new Mistake(
    field,
    unit === 'milliseconds' && isInRange(meant)
      ? `${name} is in milliseconds, with no unit. For ${text}, write ${meant}.`
      : `${name} is ${text ? `“${text}”` : 'empty'}. Write a whole number of ${unit}, from 1 to a billion.`,
  )
}
