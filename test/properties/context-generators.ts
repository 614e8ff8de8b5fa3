/** Rules whose interest lies in what is around the pattern: windows, calendars and chains. */
import fc from 'fast-check'
import type { Result } from '../oracle/evaluate.js'
import {
  type AndThen,
  type Calendar,
  type Context,
  type Element,
  type Event,
  eventsOf,
  type Limit,
  type OpenerTest,
  type Operand,
  type Rule,
  type Window,
} from '../oracle/rule.js'
import {
  int,
  limit,
  partition,
  plainWindow,
  rarely,
  rules,
  type Shape,
  streams,
} from './generators.js'
import { closesKeysTogether, hasStepTimeouts, line } from './lines.js'

const ender = fc.constantFrom<OpenerTest>('c', 'c', 'b', (e, opener) => e.v === opener.v)

const eventWindow: fc.Arbitrary<Window> = fc
  .record({
    kind: fc.constant('event'),
    open: fc.constantFrom<Operand>(
      'a',
      'a',
      (e) => e.v > 1,
      (e) => e.type !== 'b',
    ),
    close: rarely(2, ender),
    discard: rarely(4, ender),
    accepts: rarely(
      4,
      fc.constantFrom<OpenerTest>('b', (e, opener) => e.key === opener.key),
    ),
    expiresAfter: fc.option(
      limit(7).filter((one) => one !== 0),
      { nil: undefined, freq: 3 },
    ),
    onExpire: rarely(3, fc.constantFrom('close', 'discard')),
    onReopen: fc.constantFrom(undefined, 'ignore', 'add', 'add', 'refresh', 'extend'),
    closes: rarely(2, fc.constantFrom('each', 'first', 'last')),
  })
  .map((window) =>
    window.expiresAfter
      ? window
      : {
          ...window,
          onExpire: undefined,
          onReopen: window.onReopen === 'extend' ? 'add' : window.onReopen,
        },
  )

const stateWindow: fc.Arbitrary<Window> = fc.record({
  kind: fc.constant('state'),
  condition: fc.constantFrom(
    (e: Event) => e.v > 0,
    (e: Event) => e.type !== 'c',
  ),
  of: rarely(
    2,
    fc.constantFrom<Operand>('a', (e) => e.type !== 'b'),
  ),
})

const anyWindow = fc.oneof(plainWindow(8), plainWindow(8), eventWindow, stateWindow)

const keyedOrNot = (window: fc.Arbitrary<Window>): fc.Arbitrary<Context[]> =>
  fc.tuple(window, int(0, 3)).map(([w, form]) => [[w], [w], [w, partition], [partition, w]][form]!)

/** Patterns that match often, so that what is around them has something to show. */
const easy: Shape = {
  lists: 1,
  groups: 1,
  elements: 2,
  longestList: 3,
  odds: 8,
  deferredOdds: 3,
  within: rarely(2, limit(7)),
  windowSize: 8,
}

export const windowedRule = rules({
  ...easy,
  contexts: fc.oneof(
    keyedOrNot(eventWindow),
    keyedOrNot(fc.oneof(eventWindow, stateWindow)),
    fc.tuple(anyWindow, keyedOrNot(anyWindow)).map(([inner, outer]) => [inner, ...outer]),
  ),
})

function derive(match: Result): ReturnType<AndThen['derive']> {
  const events = eventsOf(match.events)
  const sum = events.reduce((total, e) => total + e.v, 0)
  const key = match.key ?? (events.every((e) => e.key === 'x') ? 'x' : 'y')
  return { type: 'abbac'[(sum + events.length) % 5]!, v: sum % 4, key, label: `(${line(match)})` }
}

const unkeyed = (rule: Rule): Rule => ({
  ...rule,
  contexts: rule.contexts.filter(({ kind }) => kind !== 'partition'),
})

/** Where the order of the first rule's keys or windows is left open, the next one's answer would be too. */
function chain(first: Rule, next: Rule, occursAt?: AndThen['occursAt']): Rule {
  const ordered = closesKeysTogether(first) ? unkeyed(first) : first
  const contexts = hasStepTimeouts(first) ? [] : ordered.contexts
  return { ...first, contexts: [...contexts, { kind: 'andThen', next, derive, occursAt }] }
}

const inside = (rule: Rule, context: Context): Rule => ({
  ...rule,
  contexts: [...rule.contexts, context],
})

const link = rules({
  ...easy,
  contexts: fc.oneof(fc.constantFrom<Context[]>([], [], [partition]), keyedOrNot(anyWindow)),
})

/** Each match would otherwise multiply the work of brute force in the next rule. */
function sparing(rule: Rule): Rule {
  const [{ kind, operands }] = rule.elements as [Element]
  const selector = kind === 'step' ? 'each' : 'first'
  return { ...rule, select: rule.deferred ? { [Object.keys(operands)[0]!]: selector } : undefined }
}

/** Most first rules that pass this give the next rule something to work on. */
const isFertile = ({ elements, within, emit }: Rule) =>
  within !== 0 && emit !== 'timeouts' && elements.every((e) => e.kind !== 'all')

const occurrence = rarely(3, fc.constantFrom<AndThen['occursAt']>('interval', 1, 3, -2))

export const chainRule: fc.Arbitrary<Rule> = fc
  .tuple(link.map(sparing).filter(isFertile), link, occurrence, anyWindow, int(0, 5))
  .map(([first, next, occursAt, window, form]) => {
    if (form === 0) return inside(chain(unkeyed(first), unkeyed(next), occursAt), partition)
    // The window's close would make the first rule's keys decide together.
    const within = first.deferred ? unkeyed(first) : first
    if (form === 1) return inside(chain(within, next, occursAt), window)
    if (form === 2) return chain(first, chain(sparing(next), third), occursAt)
    return chain(first, next, occursAt)
  })

const step = (name: string, operand: Operand) =>
  ({ kind: 'step', operands: { [name]: operand } }) as const

/** The third rule of a chain. Its deadlines show when, and in what order, events reach it. */
const third: Rule = {
  elements: [step('any', () => true), { kind: 'not', operands: { c: 'c' } }],
  within: 2,
  contexts: [],
}

/** Intervals of many lengths, which overlap, touch and nest, for a rule with every feature. */
export const intervalRule: fc.Arbitrary<Rule> = fc
  .tuple(
    fc.constantFrom<Rule['select']>({ from: 'first' }, { from: 'last' }, { from: 'last' }),
    fc.constantFrom<Rule['consume']>('matched', 'none', ['from']),
    rules({ ...easy, lists: 3, groups: 2, elements: 3, odds: 5, deferredOdds: 8 }),
  )
  .map(([select, consume, next]) => {
    const elements = [step('from', (e) => e.type !== 'c'), step('to', (e) => e.v > 0)]
    return chain({ elements, select, consume, within: 5, contexts: [partition] }, next, 'interval')
  })

const HOUR = 3_600_000

/** Zones, each with a day on which its clocks change or a year ends. */
const CHANGES = [
  ['Europe/Paris', '2021-03-28'],
  ['Europe/Paris', '2021-10-31'],
  ['America/Sao_Paulo', '2018-11-04'],
  ['America/Sao_Paulo', '2018-02-18'],
  ['Australia/Lord_Howe', '2021-10-03'],
  ['Pacific/Apia', '2011-12-30'],
  ['Asia/Kolkata', '2021-01-01'],
] as const

const hours = ['00:00', '02:00', '02:30', '03:00', '06:00', '22:00', '23:30']

const period = fc.oneof(
  fc.record({
    days: rarely(
      3,
      fc.constantFrom<Calendar['days']>('weekdays', 'weekends', ['sat'], ['thu', 'sun']),
    ),
    from: fc.constantFrom(undefined, ...hours),
    to: fc.constantFrom(undefined, ...hours),
  }),
  fc.oneof(
    fc.record({ every: fc.constantFrom('day', 'month', 'year') }),
    fc.record({ every: fc.constant('week'), startsOn: fc.constantFrom(undefined, 'sun', 'fri') }),
  ),
)

/** The same pattern with its limits in another unit. */
function scaled(rule: Rule, unit: number): Rule {
  const scale = (one?: Limit) =>
    typeof one === 'object' ? { inclusive: one.inclusive * unit } : one && one * unit
  const elements = rule.elements.map((e) => ({
    ...e,
    within: scale(e.within),
    innerWithin: scale(e.innerWithin),
  }))
  return { ...rule, elements, within: scale(rule.within) }
}

const bare = rules({ ...easy, contexts: fc.constant([]) })

/** A stream around such a day, on a grid that meets the boundaries. Some rules feed a longer period. */
export const calendarCases: fc.Arbitrary<[Rule, Event[]]> = fc
  .record({
    change: fc.constantFrom(...CHANGES),
    unit: fc.constantFrom(HOUR / 2, HOUR, 2 * HOUR, 12 * HOUR),
    periods: fc.tuple(period, period),
    patterns: fc.tuple(bare, bare),
    form: int(0, 4),
    stream: streams(12, 24, [0, 1, 1, 1, 2, 3, 5]),
    lead: int(0, 40),
  })
  .map(({ change: [zone, day], unit, periods, patterns, form, stream, lead }) => {
    const [first, next] = patterns.map((pattern) => scaled(pattern, unit)) as [Rule, Rule]
    const [own, later] = periods.map((one): Window => ({ kind: 'calendar', zone, ...one }))
    const contexts = [[own!], [own!], [own!], [own!, partition], [partition, own!]][form]!
    const rule = { ...first, contexts }
    const events = stream.map((e) => ({ ...e, at: Date.parse(day) + (e.at - lead) * unit }))
    return [form === 0 ? chain(sparing(rule), inside(next, later!)) : rule, events]
  })
