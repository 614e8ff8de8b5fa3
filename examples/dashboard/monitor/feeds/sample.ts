// Made-up readings, for trying the monitor without a file or a server of one's own.

/** The boiler overheats in each cycle of 150 steps, and the pump falls silent in every second one. */
export function sampleReadings(step: number): { sensor: string; value: number }[] {
  const wave = (mean: number, swing: number, period: number): number => {
    const ripple = Math.sin(step * 1.7 + mean) + Math.sin(step * 0.6)
    return +(mean + swing * Math.sin((2 * Math.PI * step) / period) + ripple).toFixed(1)
  }
  const isPumpSilent = step % 300 >= 90 && step % 300 < 180
  return [
    { sensor: 'boiler', value: wave(90, 18, 150) },
    { sensor: 'kiln', value: wave(74, 12, 230) },
    ...(isPumpSilent ? [] : [{ sensor: 'pump', value: wave(52, 5, 95) }]),
  ]
}

/** A day of them, two minutes apart. */
export function sampleFile(): File {
  const rows = Array.from({ length: 720 }, (_, step) => {
    const timestamp = new Date(Date.UTC(2024, 0, 1, 0, 2 * step)).toISOString()
    return sampleReadings(step).map(({ sensor, value }) => `${timestamp},${sensor},${value}\n`)
  })
  return new File(['timestamp,sensor,value\n', ...rows.flat()], 'made-up-sensors.csv')
}
