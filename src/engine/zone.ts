import { refuse, show } from './errors.js'

const FIXED = /^(?:UTC|GMT)?([+-])([01]\d|2[0-3]|\d(?!\d))(?::?([0-5]\d))?$/i

/** Checks a time zone, and gives its IANA name, or its fixed offset in the form `-04:00`. */
export function toZone(zone: string, option: string): string {
  const [, sign, hours, minutes = '00'] = FIXED.exec(zone) ?? []
  if (hours) return `${sign}${hours.padStart(2, '0')}:${minutes}`
  try {
    // Intl would take `undefined` for the host's zone.
    return new Intl.DateTimeFormat('en', { timeZone: zone ?? '' }).resolvedOptions().timeZone
  } catch {
    return refuse(
      `${option} is ${show(zone)}. Write an IANA name such as 'Europe/Paris', 'UTC', or an offset such as '-04:00'.`,
    )
  }
}

/** The minutes by which a zone is ahead of UTC, if it is a fixed offset. */
export function fixedOffset(zone: string): number | undefined {
  const [, sign, hours, minutes = 0] = FIXED.exec(zone) ?? []
  return hours ? (sign === '-' ? -1 : 1) * (+hours * 60 + +minutes) : undefined
}
