// The workloads as specialised loops: the limit that the library is measured against. They trust
// their input to be in order, never free a key, and have no limits, timers or error handling.
import { Observable } from 'rxjs'
import type { Event } from './events.js'
import type { Rule } from './rules.js'

interface Loop {
  readonly next: (event: Event) => void
  readonly end?: () => void
}

export function loop(start: (emit: (match: unknown) => void) => Loop): Rule {
  return (source) =>
    new Observable((subscriber) => {
      const { next, end } = start((match) => subscriber.next(match))
      return source.subscribe({ next, complete: () => (end?.(), subscriber.complete()) })
    })
}

class Fifo<T> {
  items: T[] = []
  head = 0

  get size(): number {
    return this.items.length - this.head
  }

  peek(): T | undefined {
    return this.head < this.items.length ? this.items[this.head] : undefined
  }

  shift(): T {
    const item = this.items[this.head++]!
    if (this.head > 32 && this.head * 2 > this.items.length) {
      this.items = this.items.slice(this.head)
      this.head = 0
    }
    return item
  }
}

function expire(events: Fifo<Event>, upTo: number): void {
  for (let event; (event = events.peek()) && event.time <= upTo;) events.shift()
}

export const w1: Rule = loop((emit) => {
  const keys = new Map<number, { lone: Event[]; pairs: Event[] }>()
  return {
    next(event) {
      if (event.type === 'D') return
      let state = keys.get(event.key)
      if (!state) keys.set(event.key, (state = { lone: [], pairs: [] }))
      const { lone, pairs } = state
      if (event.type === 'A') lone.push(event)
      else if (event.type === 'B') {
        for (const a of lone) if (event.time - a.time < 10_000) pairs.push(a, event)
        if (lone.length > 0) state.lone = []
      } else if (pairs.length > 0) {
        for (let i = 0; i < pairs.length; i += 2) {
          if (event.time - pairs[i]!.time < 10_000) emit({ a: pairs[i], b: pairs[i + 1], c: event })
        }
        state.pairs = []
      }
    },
  }
})

export const w2: Rule = loop((emit) => {
  const lastB = new Map<number, number>()
  const triggers = new Fifo<Event>()
  function runTo(time: number): void {
    for (let a; (a = triggers.peek()) && a.time + 5000 <= time;) {
      triggers.shift()
      if ((lastB.get(a.key) ?? -1) < a.time) emit({ a, time: a.time + 5000 })
    }
  }
  return {
    next(event) {
      runTo(event.time)
      if (event.type === 'A') triggers.items.push(event)
      else if (event.type === 'B') lastB.set(event.key, event.time)
    },
    end: () => runTo(Infinity),
  }
})

export const w3: Rule = loop((emit) => {
  // One queue serves all keys, because their events age out in the order in which they came.
  const recent = new Fifo<Event>()
  const keys = new Map<number, { sum: number; count: number }>()
  return {
    next(event) {
      for (let old; (old = recent.peek()) && old.time <= event.time - 60_000; recent.shift()) {
        const total = keys.get(old.key)!
        total.sum -= old.value
        total.count--
      }
      let total = keys.get(event.key)
      if (!total) keys.set(event.key, (total = { sum: 0, count: 0 }))
      recent.items.push(event)
      const mean = (total.sum += event.value) / ++total.count
      if (mean > 550) emit({ event, mean })
    },
  }
})

export const w4: Rule = loop((emit) => {
  // An A and a B never wait together, so one queue serves both.
  const keys = new Map<number, Fifo<Event>>()
  return {
    next(event) {
      if (event.type !== 'A' && event.type !== 'B') return
      let waiting = keys.get(event.key)
      if (!waiting) keys.set(event.key, (waiting = new Fifo()))
      expire(waiting, event.time - 5000)
      if ((waiting.peek() ?? event).type === event.type) waiting.items.push(event)
      else if (event.type === 'A') emit({ a: event, b: waiting.shift() })
      else emit({ a: waiting.shift(), b: event })
    },
  }
})

export const w5 = (within: number): Rule =>
  loop((emit) => {
    const held = { A: new Fifo<Event>(), B: new Fifo<Event>(), C: new Fifo<Event>() }
    const live = (type: keyof typeof held, after: number): Event[] =>
      held[type].items.slice(held[type].head).filter((event) => event.time > after)
    return {
      next(event) {
        if (event.type === 'D') return
        if (event.type !== 'E') {
          const queue = event.type === 'A' ? held.A : event.type === 'B' ? held.B : held.C
          expire(queue, event.time - within)
          queue.items.push(event)
          return
        }
        for (const a of live('A', event.time - within)) {
          for (const b of live('B', a.time)) for (const c of live('C', b.time)) emit({ a, b, c })
        }
      },
    }
  })
