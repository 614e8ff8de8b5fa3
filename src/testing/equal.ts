import { equals, iterableEquality } from '@jest/expect-utils'
import { isObject } from '../observe/events-in.js'

/** Deep equality as in a test runner's `toEqual`, so `expect.closeTo` and its like can stand for a value. */
export function equal(actual: unknown, expected: unknown): boolean {
  return equals(actual, expected, [departures, iterableEquality])
}

/** Whether it is one of a test runner's stand-ins for a value, such as `expect.anything()`. */
export function isMatcher(value: unknown): boolean {
  return isObject(value) && typeof value.asymmetricMatch === 'function'
}

/** Where the kit departs from the library, for which -0 is not 0 and an error is only its message. */
function departures(a: unknown, b: unknown): boolean | undefined {
  if (a === b) return true
  if (a instanceof Date && b instanceof Date) return Object.is(+a, +b)
  if (Array.isArray(a) && Array.isArray(b) && a.length !== b.length) return false
  if (a instanceof Error && b instanceof Error) return equal(fieldsOf(a), fieldsOf(b))
  return undefined
}

function fieldsOf(error: Error): object {
  return Object.assign({ name: error.name, message: error.message }, error)
}
