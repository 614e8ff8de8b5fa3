import { isObject } from '../observe/events-in.js'

/** Deep equality, written out because the kit has no test runner or Node module to ask. */
export function equal(a: unknown, b: unknown, visiting: object[] = []): boolean {
  if (a === b || Object.is(a, b)) return true
  if (!isObject(a) || !isObject(b) || kindOf(a) !== kindOf(b)) return false
  if (visiting.includes(a)) return true
  const path = [...visiting, a]
  const same = (x: unknown, y: unknown): boolean => equal(x, y, path)
  if (a instanceof Date) return same(+a, Number(b))
  if (a instanceof RegExp && b instanceof RegExp) return a.toString() === b.toString()
  if (a instanceof Error && !(same(a.name, b.name) && same(a.message, b.message))) return false
  if (a instanceof Map || a instanceof Set) {
    const others = [...(b as unknown as Iterable<unknown>)]
    const take = (item: unknown): boolean => {
      const index = others.findIndex((other) => same(item, other))
      return index >= 0 && others.splice(index, 1).length > 0
    }
    return a.size === b.size && [...a].every(take)
  }
  if (Array.isArray(a) && a.length !== b.length) return false
  return Object.keys({ ...a, ...b }).every((name) => same(a[name], b[name]))
}

function kindOf(value: object): string {
  return Object.prototype.toString.call(value)
}
