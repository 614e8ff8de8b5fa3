import { refuse, show } from '../engine/errors.js'

/** Refuses what is not the name of a time zone. */
export function toZone(zone: string, option: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone
  } catch {
    return refuse(`${option} is ${show(zone)}. Write an IANA name, such as 'Europe/Oslo' or 'UTC'.`)
  }
}
