/** Cuts a stream into windows, as docs/contexts.md describes them. */
import { calendarSpans } from './calendar.js'
import {
  boundary,
  closedAfter,
  closedBy,
  deadline,
  isBefore,
  isEarly,
  type Moment,
  momentOf,
} from './moment.js'
import { type Event, type EventWindow, type OpenerTest, passes, type Window } from './rule.js'

export interface Cut {
  readonly events: Event[]
  /** What a match shows of it, unless the match is emitted at its close. */
  readonly window: { readonly start: number; readonly end?: number; readonly opener?: Event }
  /** Unset if it stays open for as long as what is around it. */
  close?: Moment
  isDiscarded?: boolean
}

const isOpenFor = (event: Event) => (cut: Cut) => !cut.close || isBefore(momentOf(event), cut.close)

function bySpans(events: Event[], spans: [number, number][], turn: number): Cut[] {
  return spans.flatMap(([start, end]) => {
    const inside = events.filter((e) =>
      isEarly(e) ? e.at > start && e.at <= end : e.at >= start && e.at < end,
    )
    if (inside.length === 0) return []
    return { events: inside, window: { start, end }, close: boundary(end, inside[0]!, turn) }
  })
}

function gridSpans(size: number, every: number, last: number): [number, number][] {
  const spans: [number, number][] = []
  for (let start = -size * every; start <= last; start += every) spans.push([start, start + size])
  return spans
}

function byOpeners(events: Event[], options: EventWindow, turn: number): Cut[] {
  const { onReopen = 'ignore', closes = 'each', expiresAfter } = options
  const cuts: Cut[] = []
  const expiring = (from: Event) => ({
    close: deadline(from, expiresAfter, { turn }),
    isDiscarded: expiresAfter !== undefined && options.onExpire === 'discard',
  })
  for (const e of events) {
    const fits = (test: OpenerTest | undefined, { window }: Cut) =>
      typeof test === 'string' ? e.type === test : test?.(e, window.opener!) === true
    const end = (cut: Cut, isDiscarded: boolean) =>
      Object.assign(cut, { close: closedBy(e), isDiscarded })

    let open = cuts.filter(isOpenFor(e))
    const ending = open.filter((cut) => fits(options.discard, cut) || fits(options.close, cut))
    const ended = { each: ending, first: ending.slice(0, 1), last: ending.slice(-1) }[closes]
    for (const cut of ended) end(cut, fits(options.discard, cut))
    open = open.filter((cut) => !ended.includes(cut))

    if (passes(options.open, e)) {
      if (open[0] && onReopen === 'extend') Object.assign(open[0], expiring(e))
      if (open[0] && onReopen === 'refresh') end(open.pop()!, false)
      if (!open[0] || onReopen === 'add') {
        cuts.push({ events: [e], window: { start: e.at, opener: e }, ...expiring(e) })
      }
    }
    for (const cut of open) if (!options.accepts || fits(options.accepts, cut)) cut.events.push(e)
  }
  return cuts
}

/** The windows that hold any event, oldest first. `turn` is how many windows lie around them. */
export function cut(events: Event[], window: Window, turn: number): Cut[] {
  if (events.length === 0) return []
  const [first, last] = [events[0]!.at, events.at(-1)!.at]
  const cuts: Cut[] = []
  const openAt = (e: Event) => cuts[cuts.push({ events: [], window: { start: e.at } }) - 1]!
  switch (window.kind) {
    case 'tumbling':
    case 'sliding':
      return bySpans(events, gridSpans(window.size, window.every, last), turn)
    case 'calendar':
      return bySpans(events, calendarSpans(window, first, last), turn)
    case 'event':
      return byOpeners(events, window, turn)
    case 'count':
      for (let index = 0; index < events.length; index += window.size) {
        const inside = events.slice(index, index + window.size)
        const close = inside.length === window.size ? closedAfter(inside.at(-1)!) : undefined
        cuts.push({ events: inside, window: { start: inside[0]!.at }, close })
      }
      return cuts
    case 'session':
      for (const e of events) {
        const session = cuts.slice(-1).find(isOpenFor(e)) ?? openAt(e)
        session.events.push(e)
        session.close = deadline(e, window.gap, { turn })
      }
      return cuts
    case 'state':
      for (const e of events) {
        const spell = cuts.find((one) => !one.close)
        const holds = !window.of || passes(window.of, e) ? window.condition(e) : !!spell
        if (holds) (spell ?? openAt(e)).events.push(e)
        else if (spell) spell.close = closedBy(e)
      }
      return cuts
  }
}
