const UNITS = [
  ['d', 864e5],
  ['h', 36e5],
  ['min', 6e4],
  ['s', 1e3],
] as const

/** Milliseconds for people, with nothing rounded away: `'2 s'`, `'1 h 30 min'`, `'1.25 s'`. */
export function formatDuration(ms: number): string {
  if (ms < 0) return `-${formatDuration(-ms)}`
  if (ms < 1e3 || ms === Infinity) return `${+ms.toFixed(6)} ms`
  const parts: string[] = []
  for (const [unit, size] of UNITS) {
    const count = unit === 's' ? +(ms / size).toFixed(9) : Math.floor(ms / size)
    if (count > 0) parts.push(`${count} ${unit}`)
    ms -= count * size
  }
  return parts.join(' ')
}
