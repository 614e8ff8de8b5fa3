import type { Reading } from './rule.js'

export const SENSORS = 500
const FAULT_SECONDS = 6

/** One second of the fleet. Every other second a fault begins: by turns a sensor runs hot or goes quiet. */
export function readingsOf(second: number, at: number): Reading[] {
  const faults = new Map<number, 'hot' | 'quiet'>()
  for (let began = Math.max(second - FAULT_SECONDS + 1, 1); began <= second; began++) {
    if (began % 2 === 0) faults.set((began * 37) % SENSORS, began % 4 === 0 ? 'quiet' : 'hot')
  }
  return Array.from({ length: SENSORS }, (_, index) => index)
    .filter((index) => faults.get(index) !== 'quiet')
    .map((index) => ({
      sensor: `sensor-${index}`,
      at,
      celsius: (faults.get(index) === 'hot' ? 110 : 60) + ((index + second) % 10),
    }))
}
