import { eventStore } from 'rxjs-cep'
import { expect, test } from 'vitest'

const orders: Record<string, (index: number, count: number) => number> = {
  'newest first': (index, count) => count - index,
  scattered: (index, count) => (index * 7919) % count,
}

/** Runs a task, and counts the items of every array that it has the runtime move, copy or sort. */
function itemsMoved(task: () => void): number {
  type Method = (this: unknown[], ...args: unknown[]) => unknown
  const methods = Array.prototype as unknown as Record<string, Method>
  const names = ['splice', 'unshift', 'shift', 'slice', 'concat', 'copyWithin', 'sort', 'toSpliced']
  const originals = Object.fromEntries(names.map((name) => [name, methods[name]!]))
  let items = 0
  for (const name of names) {
    methods[name] = function (...args) {
      items += this.length
      return originals[name]!.apply(this, args)
    }
  }
  try {
    task()
  } finally {
    Object.assign(methods, originals)
  }
  return items
}

test.each(Object.entries(orders))('%s, ten times the events is ten times the work', (_, timeAt) => {
  const work = (count: number) => {
    const store = eventStore({ timeOf: (at: number) => at })
    let found = 0
    const moved = itemsMoved(() => {
      for (let index = 0; index < count; index++) {
        const at = timeAt(index, count)
        store.append(at)
        // Queries in between keep a store from putting off its sorting.
        if (index % 10 === 0) found += store.query({ from: at, to: at + 1 }).length
      }
    })
    expect([store.size(), found]).toEqual([count, count / 10])
    return count + moved
  }
  expect(work(100_000) / work(10_000)).toBeLessThan(12)
})

test.each(Object.entries(orders))(
  '%s, a long history keeps its order as it expires',
  (_, timeAt) => {
    const store = eventStore({ timeOf: (e: { at: number }) => e.at, defaultRetention: 700 })
    // Three waves of 1,000 ms, with three events at each time.
    const events = Array.from({ length: 9000 }, (_, id) => ({
      id,
      at: 1000 * Math.floor(id / 3000) + Math.floor(timeAt(id % 3000, 3000) / 3),
    }))
    events.forEach((event, index) => {
      store.append(event)
      if (index % 500 !== 499) return
      const sorted = events.slice(0, index + 1).sort((a, b) => a.at - b.at)
      const kept = sorted.filter(({ at }) => at + 700 > sorted.at(-1)!.at)
      const [from, to] = [event.at - 150, event.at + 150]
      expect(store.size()).toBe(kept.length)
      expect(store.query()).toEqual(kept)
      expect(store.query({ from, to })).toEqual(kept.filter(({ at }) => at >= from && at < to))
    })
  },
)
