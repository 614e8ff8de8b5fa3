/** Goes through the lists that a `many` can bind, in order of preference and without recursion. */
import type { Part } from './plan.js'
import { after, at, NEVER, type Slot } from './queue.js'
import { isInTime, type Trail } from './trail.js'

export interface ListSearch {
  readonly trail: Trail
  readonly part: Part
  readonly selector: unknown
  readonly min: number
  /** The `seq` range of the first member, and the bound on all. */
  readonly from: number
  readonly to: number
  readonly ceiling: number
  /** Whether the list must end at `ceiling`. */
  readonly pinned: boolean
  readonly canStart: (slot: Slot) => boolean
  /** Goes on with the list that the trail now holds; true if that led to a candidate. */
  readonly attempt: (members: Slot[]) => boolean
  /** Told of a run none of whose parts led anywhere. */
  readonly failed: (run: Slot[]) => void
}

export function chooseList(search: ListSearch): boolean {
  const { trail, part, selector, min, from, to, ceiling, pinned, canStart, attempt } = search
  const { inner, element, independent } = part.stage
  const { where, joins, max } = element
  const queue = trail.state.queues[part.index]
  const members: Slot[] = (trail.bound[part.index] = [])
  const events: unknown[] = (trail.earlier[part.name] = [])
  let found = false

  function push(slot: Slot): void {
    trail.spend(1)
    members.push(slot)
    events.push(slot.event)
  }

  function cut(length: number): void {
    members.length = events.length = length
  }

  /** Tries the members as they stand; true once the search is over. */
  function offer(): boolean {
    trail.spend(1)
    if ((pinned && members.at(-1)!.seq !== ceiling) || !attempt(members)) return false
    found = true
    return selector !== 'each'
  }

  /** With `'nearest'` or `'strict'` between members, a start fixes the whole run. */
  function extend(): void {
    for (let tail; members.length < max && (tail = members.at(-1)!).seq < ceiling;) {
      const seq = trail.fullReach(inner, tail, ceiling + 1)
      const slot = seq <= ceiling && at(queue, seq)
      if (!slot || !isInTime(inner.within, tail, slot)) return
      if (inner.strict && joins && !joins(slot.event, trail.earlier)) return
      push(slot)
    }
  }

  function runs(): boolean {
    const byEnd: { run: Slot[]; length: number }[] = []
    for (let seq = from - 1, start; (start = after(queue, seq)) && start.seq <= to;) {
      seq = start.seq
      cut(0)
      if (!canStart(start)) continue
      push(start)
      extend()
      const run = [...members]
      const foundBefore = found
      found = false
      for (let length = run.length; length >= min; cut(--length)) {
        if (selector === 'last') trail.spend(byEnd.push({ run, length }) && 4)
        else if (offer()) return true
      }
      // A later start in this run has only the same ends to offer, with fewer members.
      if (!found && independent && joins === where && run.length < max) {
        seq = run.at(-1)!.seq
        search.failed(run)
      }
      found ||= foundBefore
    }
    const end = ({ run, length }: (typeof byEnd)[0]): number => run[length - 1]!.seq
    for (const { run, length } of byEnd.sort((a, b) => end(b) - end(a) || b.length - a.length)) {
      cut(0)
      for (let index = 0; index < length; index++) push(run[index]!)
      if (offer()) return true
    }
    return found
  }

  /** Lists from `pool[low..high]` that start by `lastStart`, longest first. */
  function combine(pool: Slot[], low: number, lastStart: number, high: number): boolean {
    for (let length = Math.min(max, high - low + 1); length >= min; length--) {
      const picks: number[] = []
      for (let next = low; ;) {
        const depth = picks.length
        trail.spend(1)
        if (depth === length - 1 && next < high && (pinned || selector === 'last')) next = high
        if (
          depth < length &&
          next + length - depth <= high + 1 &&
          (depth > 0 || next <= lastStart)
        ) {
          const slot = pool[next]!
          const tail = members.at(-1)
          const fits = tail
            ? isInTime(inner.within, tail, slot) &&
              trail.quickReach(inner, tail, NEVER) > slot.seq &&
              (joins === where || joins!(slot.event, trail.earlier))
            : slot.seq <= to && canStart(slot)
          if (fits) push(pool[(picks[depth] = next)]!)
          next++
        } else if (depth === length && offer()) return true
        else if (depth === 0) break
        else {
          next = picks.pop()! + 1
          cut(depth - 1)
        }
      }
    }
    return false
  }

  function combinations(): boolean {
    const pool: Slot[] = []
    for (let slot = after(queue, from - 1); slot && slot.seq <= ceiling;) {
      trail.spend(1)
      if (!where || where(slot.event, trail.earlier)) pool.push(slot)
      slot = after(queue, slot.seq)
    }
    const high = pool.length - 1
    if (pinned && pool[high]?.seq !== ceiling) return false
    return (
      pool.some((slot, index) =>
        selector === 'last'
          ? combine(pool, 0, high, high - index)
          : slot.seq <= to && combine(pool, index, index, high),
      ) || found
    )
  }

  return element.inner === 'any' ? combinations() : runs()
}
