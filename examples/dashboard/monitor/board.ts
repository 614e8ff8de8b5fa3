import { BehaviorSubject, Subject } from 'rxjs'
import { monitor } from 'rxjs-cep'
import { AlarmLog, type Entry } from './alarm-log.js'
import { eventsOf, type Feed, limitsOf, type Period, type Point } from './feed.js'
import { Trace } from './trace.js'

/** All that the page shows of one run of a feed. The rules write to it, and the views read it. */
export class Board {
  readonly trace = new Trace()
  readonly log = new AlarmLog()
  readonly health = monitor()
  readonly changes = new Subject<void>()
  /** For each rule: its limits, and how many of its alarms are raised. */
  readonly limits: readonly BehaviorSubject<number[]>[]
  readonly raised: number[] = []
  /** The events behind the selected alarm. */
  highlighted: readonly Point[] = []
  received = 0
  endedAt: number | undefined

  constructor(
    readonly feed: Feed,
    limits: readonly (number[] | undefined)[] = [],
  ) {
    this.limits = feed.rules.map(
      (rule, index) =>
        new BehaviorSubject(limits[index] ?? limitsOf(rule).map(({ initial }) => initial)),
    )
  }

  get now(): number {
    const { period } = this.feed
    return period ? (this.trace.period?.to ?? period.from) : (this.endedAt ?? Date.now())
  }

  /** The time that the charts show: around the selected alarm, the latest stretch, or all at the end. */
  get view(): Period {
    const { feed, now, trace } = this
    const match = this.log.selected?.match
    if (match) {
      const margin = Math.max((match.end - match.start) * 1.5, feed.span / 8)
      return { from: match.start - margin, to: match.end + margin }
    }
    const oldest = trace.period?.from ?? now
    const isWhole = this.endedAt !== undefined && now > oldest
    const from =
      feed.period || trace.isTrimmed ? Math.max(now - feed.span, oldest) : now - feed.span
    if (isWhole) return withMargin(oldest, now)
    return withMargin(from, trace.isTrimmed ? now : from + feed.span)
  }

  select(entry: Entry | undefined): void {
    this.log.selected = entry
    this.highlighted = entry ? this.#eventsBehind(entry) : []
    this.changes.next()
  }

  /** A keyed rule's match names only the ends of its stretch, and the trace has those between. */
  #eventsBehind({ match }: Entry): Point[] {
    const window = this.trace.during({ from: match.start, to: match.end })
    const between = window.filter(({ key }) => key === match.key)
    const isTraced = (event: Point): boolean =>
      between.some(({ time, value }) => time === event.time && value === event.value)
    const others = [...new Set(eventsOf(match))].filter((event) => !isTraced(event))
    return [...others, ...between].sort((a, b) => a.time - b.time)
  }
}

/** Leaves room for a mark on the newest event. */
function withMargin(from: number, to: number): Period {
  return { from, to: to + Math.max((to - from) / 60, 1) }
}
