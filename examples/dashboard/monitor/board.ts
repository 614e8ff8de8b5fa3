import { BehaviorSubject, Subject } from 'rxjs'
import { monitor } from 'rxjs-cep'
import { AlarmLog, type Entry, type SavedLog } from './alarm-log.js'
import { type Feed, type Finding, limitsOf, type Period } from './feed.js'
import type { Statistics } from './statistics.js'
import { type Sample, Trace } from './trace.js'

/** How many samples and alarms are kept before older ones are thinned. A recording has an end. */
const CAPACITY = {
  live: { samples: 30_000, alarms: 1000 },
  recording: { samples: Infinity, alarms: 10_000 },
}

/** All that the page shows of one run of a feed. The rules write to it, and the views read it. */
export class Board {
  readonly trace: Trace
  readonly log: AlarmLog
  readonly health = monitor()
  readonly changes = new Subject<void>()
  /** For each rule: its limits, those that it had before, and its pending alarms. */
  readonly limits: readonly BehaviorSubject<number[]>[]
  readonly pastLimits: { readonly until: number; readonly limits: number[] }[][]
  readonly pending: (readonly Finding[])[] = []
  statistics: ReadonlyMap<string, Statistics> = new Map()
  /** The events behind the selected alarm. */
  highlighted: readonly Pick<Sample, 'time' | 'value'>[] = []
  showsWholePeriod = false
  received = 0
  hasEnded = false

  constructor(
    readonly feed: Feed,
    limits = feed.live?.memory.read<number[][]>('limits'),
  ) {
    const { rules, live } = feed
    const { samples, alarms } = CAPACITY[live ? 'live' : 'recording']
    this.trace = new Trace(samples)
    this.log = new AlarmLog(rules.length, alarms, live?.memory.read<SavedLog>('run log'))
    this.pastLimits = rules.map(() => [])
    this.limits = rules.map(
      (rule, index) =>
        new BehaviorSubject(limits?.[index] ?? limitsOf(rule).map(({ initial }) => initial)),
    )
  }

  get limitValues(): number[][] {
    return this.limits.map(({ value }) => value)
  }

  /** It stands still while a recording is paused, or a live feed is not being listened to. */
  get now(): number {
    const { period, live } = this.feed
    return period ? (this.trace.period?.to ?? period.from) : (live?.clock.lastBeat ?? Date.now())
  }

  /** The time that the charts show: around the selected alarm, the whole period, or the latest stretch. */
  get view(): Period {
    const { feed, now, trace, log } = this
    if (log.selected) {
      const { start, raised, cleared } = log.selected
      const margin = Math.max((raised.time - start) * 1.5, feed.span / 8)
      return { from: start - margin, to: (cleared ?? raised).time + margin }
    }
    const oldest = Math.min(trace.period?.from ?? now, log.entries[0]?.start ?? now)
    if ((this.hasEnded || this.showsWholePeriod) && now > oldest) return withMargin(oldest, now)
    const from = feed.period ? Math.max(now - feed.span, oldest) : now - feed.span
    return withMargin(from, from + feed.span)
  }

  /** Turns a time on the rules' clock into the one that the page shows. */
  toWall(time: number): number {
    return this.feed.live?.clock.toWall(time) ?? time
  }

  /** The parts of a period in which the page was not listening. */
  outagesIn({ from, to }: Period): Period[] {
    return (this.feed.live?.clock.outages ?? []).filter((one) => one.to > from && one.from < to)
  }

  summarise({ rule, match, start, raised, cleared, state, highest }: Entry): string {
    const isOver = state !== 'raised'
    const length = (isOver ? (cleared ?? raised).time : this.now) - start
    return this.feed.rules[rule]!.summarise(match, { length, highest, isOver })
  }

  setLimit(rule: number, place: number, value: number): void {
    const limits = this.limits[rule]!
    if (value === limits.value[place]) return
    this.pastLimits[rule]!.push({ until: this.now, limits: limits.value })
    limits.next(limits.value.with(place, value))
  }

  select(entry: Entry | undefined): void {
    this.log.selected = entry
    this.highlighted = entry ? this.#eventsBehind(entry) : []
    this.changes.next()
  }

  /** A keyed rule's match names only the ends of its stretch, and the trace has those between. */
  #eventsBehind({ match: { key }, start, raised, operands }: Entry): Board['highlighted'] {
    const between =
      key === undefined ? [] : this.trace.during(key, { from: start, to: raised.time })
    const named = new Set(operands.flatMap(({ events }) => events))
    const others = [...named].filter(
      (event) => !between.some(({ time, value }) => time === event.time && value === event.value),
    )
    return [...others, ...between].sort((a, b) => a.time - b.time)
  }
}

/** Leaves room for a mark on the newest event. */
function withMargin(from: number, to: number): Period {
  return { from, to: to + Math.max((to - from) / 60, 1) }
}
