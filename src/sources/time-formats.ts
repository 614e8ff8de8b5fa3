import { refuse, show } from '../engine/errors.js'

/** A way to write a time: a regular expression whose named groups are its parts. */
type Spelling = RegExp

/** A clock reading as if it were UTC, and its offset from UTC if the text has one. Both in ms. */
export interface Reading {
  readonly local: number
  readonly offset: number | undefined
}

const MONTHS =
  'january february march april may june july august september october november december'

const TOKENS: Record<string, string> = {
  YYYY: '(?<year>\\d{4})',
  YY: '(?<year>\\d\\d)',
  MMM: '(?<month>[a-z]{3,9})\\.?',
  MM: '(?<month>\\d\\d)',
  M: '(?<month>\\d\\d?)',
  DD: '(?<day>\\d\\d)',
  D: '(?<day>\\d\\d?)',
  HH: '(?<hour>\\d\\d)',
  H: '(?<hour>\\d\\d?)',
  mm: '(?<minute>\\d\\d)',
  ss: '(?<second>\\d\\d)',
  SSS: '(?<fraction>\\d{1,9})',
  A: '(?<half>[ap]m)',
  Z: '(?<offset>Z|UTC|GMT|(?:UTC|GMT)?[+-]\\d\\d(?::?[0-5]\\d)?)',
}

/** The spellings that need no option, and with `order` those such as 03/04/2015 too. */
export function commonSpellings(order?: 'day-first' | 'month-first'): Spelling[] {
  const { YYYY, MMM, MM, M, DD, D, HH, H, mm, ss, SSS, A, Z } = TOKENS
  const clock = `(?:(?:T|,? +)${H}:${mm}(?::${ss}(?:[.,]${SSS})?)?(?: ?${A})?(?: ?${Z})?)?`
  const weekday = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?'
  const year = '(?<year>\\d{4}|\\d\\d)'
  const dates = [
    `${YYYY}[-/.]${M}[-/.]${D}`,
    `${weekday}${D}[ -]${MMM}[ -]${YYYY}`,
    `${weekday}${MMM} ${D},? ${YYYY}`,
    // Dots mean that the day is first in every country that uses them.
    !order
      ? `${D}\\.${M}\\.${YYYY}`
      : order === 'day-first'
        ? `${D}[-/.]${M}[-/.]${year}`
        : `${M}[-/.]${D}[-/.]${year}`,
  ]
  const basicIso = `${YYYY}${MM}${DD}T${HH}${mm}(?:${ss}(?:[.,]${SSS})?)?${Z}?`
  return [...dates.map((date) => date + clock), basicIso].map(whole)
}

/** Compiles a format such as `DD/MM/YYYY HH:mm`. */
export function statedSpelling(format: string): Spelling {
  const parts = new Set<string>()
  const bad = (): never =>
    refuse(
      `timeFromText: format is ${show(format)}. Write 'day-first', 'month-first', 'epoch-seconds', 'epoch-ms', 'spreadsheet', or a pattern with a year, month and day, each once, from: ${Object.keys(TOKENS).join(' ')}.`,
    )
  if (typeof format !== 'string') bad()
  const source = format.replace(/([a-z])\1*|[^\w ]/gi, (token, letter?: string) => {
    if (!letter) return `\\${token}`
    if (token === 'T') return token
    const group = TOKENS[token] ?? bad()
    const part = /<(\w+)>/.exec(group)![1]!
    if (parts.has(part)) bad()
    parts.add(part)
    return group
  })
  return ['year', 'month', 'day'].every((part) => parts.has(part)) ? whole(source) : bad()
}

function whole(source: string): Spelling {
  return new RegExp(`^${source}$`, 'i')
}

/** Reads text in the first spelling that it has. `local` is NaN for a day such as 30 February. */
export function readSpelt(text: string, spellings: readonly Spelling[]): Reading | undefined {
  for (const spelling of spellings) {
    const parts = spelling.exec(text)?.groups
    if (parts) return { local: toLocal(parts), offset: toOffset(parts.offset) }
  }
  return undefined
}

function toLocal(parts: Record<string, string | undefined>): number {
  const { year: digits = '', month: name = '', half, fraction } = parts
  const year = digits.length > 2 ? +digits : +digits + (+digits < 69 ? 2000 : 1900)
  const month =
    +name || MONTHS.split(' ').findIndex((month) => month.startsWith(name.toLowerCase())) + 1
  const day = +parts.day!
  const minute = +(parts.minute ?? 0)
  const second = +(parts.second ?? 0)
  let hour = +(parts.hour ?? 0)
  if (half) hour = hour > 12 ? NaN : (hour % 12) + (/p/i.test(half) ? 12 : 0)
  const midnight = Date.UTC(year, month - 1, day)
  const clock = (hour * 60 + minute) * 6e4 + second * 1e3 + (fraction ? +`0.${fraction}e3` : 0)
  const isDay =
    year >= 100 && month >= 1 && month <= 12 && day >= 1 && midnight < Date.UTC(year, month, 1)
  // ISO 8601 allows 24:00, and a leap second.
  return isDay && clock <= 864e5 && minute < 60 && second <= 60 ? midnight + clock : NaN
}

function toOffset(text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? []
  return +hours > 23 ? NaN : (sign === '-' ? -6e4 : 6e4) * (+hours * 60 + +minutes)
}
