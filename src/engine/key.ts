/**
 * What a Map should hold a key under, so that arrays and dates compare by value. Undefined for
 * what can't be a key: a missing field, NaN, or an object, which would equal no other.
 */
export function identify(key: unknown): unknown {
  if (typeof key === 'number') return Number.isNaN(key) ? undefined : key
  // Spelt-out keys start with NUL, so a string that does is spelt out as well.
  if (typeof key === 'string' ? key.charCodeAt(0) !== 0 : typeof key !== 'object') return key
  const spelt = spell(key)
  return spelt && `\0${spelt}`
}

function spell(key: unknown): string | undefined {
  if (Array.isArray(key)) {
    const parts = key.map(spell)
    return parts.includes(undefined) ? undefined : `[${parts.join()}]`
  }
  if (key instanceof Date) return spell(+key) && `date ${+key}`
  if (typeof key === 'string' || key === null) return JSON.stringify(key)
  const isPrimitive = /^(number|bigint|boolean)/.test(typeof key) && !Number.isNaN(key)
  return isPrimitive ? `${typeof key} ${key as number}` : undefined
}
