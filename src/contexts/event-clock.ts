import { type Clock, nextDue, type Wall } from '../engine/clock.js'
import { type Handler, show } from '../engine/errors.js'
import type { Run } from '../engine/run.js'
import { setAside } from '../engine/set-aside.js'
import { type Timed, TimeQueue } from '../engine/time-queue.js'

export interface EventClockOptions {
  readonly timeOf: (event: unknown) => unknown
  readonly lateness: number
  readonly idle: number
  readonly maxJump: number
  readonly start: number | undefined
  readonly expire: boolean
  readonly onLate: Handler<unknown> | undefined
  readonly onInvalid: Handler<unknown> | undefined
}

interface Held extends Timed {
  readonly event: unknown
}

type Arrival = readonly [event: unknown, at: number]

/** `held` is in order of arrival. */
export type EventClockForm = [
  held: Arrival[],
  newest: number,
  suspect: Arrival | undefined,
  heardAt: number,
]

/** Takes its time from the events: it trails the newest by `lateness`, and holds back the rest. */
export class EventClock implements Clock {
  readonly #held = new TimeQueue<Held>()
  #newest = -Infinity
  /** An event far ahead, waiting for the next to bear it out. */
  #suspect: Arrival | undefined
  #arrivals = 0
  /** The wall time of the latest event; read only with `idle`. */
  #heardAt = -Infinity
  /** After a restore the source gets one `idle` to deliver its backlog, or all of that would be late. */
  #graceUntil = -Infinity

  constructor(
    private readonly run: Run,
    private readonly wall: Wall,
    private readonly options: EventClockOptions,
  ) {}

  save(): EventClockForm {
    const held = this.#held.items().sort((a, b) => a.order - b.order)
    return [held.map(({ event, at }) => [event, at]), this.#newest, this.#suspect, this.#heardAt]
  }

  load([held, newest, suspect, heardAt]: EventClockForm): void {
    for (const [event, at] of held) this.#holdBack(event, at)
    this.run.port.budget.restore(this.run.root, held.length)
    this.#newest = newest
    this.#suspect = suspect
    this.#heardAt = heardAt
  }

  start(): void {
    const { start, idle } = this.options
    if (this.#heardAt > -Infinity) this.#graceUntil = this.wall.now() + idle
    if (start === undefined || this.run.state) return
    this.run.begin((this.#newest = this.run.now = start))
    if (idle < Infinity) this.#heardAt = this.wall.now()
  }

  receive(event: unknown): void {
    const { timeOf, maxJump } = this.options
    const given = timeOf(event)
    const time = typeof given === 'number' ? given : given instanceof Date ? +given : NaN
    if (!Number.isFinite(time)) {
      this.#invalid(event, `the time is ${show(given)}. Return milliseconds or a Date`)
    } else if (maxJump === Infinity) this.#accept(event, time)
    else this.#screen(event, time)
  }

  catchUp(): void {
    const quiet = this.#quiet()
    if (quiet < this.options.idle || this.wall.reached < this.#graceUntil) return
    // A first event has nothing to be ahead of.
    if (this.#newest === -Infinity) this.#judge(true, this.#heardAt)
    this.#moveTo(this.#newest + quiet - this.options.lateness)
  }

  wakeAt(): number {
    const { idle, lateness } = this.options
    if (idle === Infinity) return idle
    if (this.wall.reached < this.#graceUntil) return this.#graceUntil
    if (this.#newest === -Infinity) return this.#suspect ? this.#heardAt + idle : Infinity
    const due = Math.min(nextDue(this.run), this.#held.peek()?.at ?? Infinity)
    return this.#heardAt + Math.max(idle, due + lateness - this.#newest)
  }

  end(): void {
    this.#judge(this.#newest === -Infinity)
    this.#moveTo(this.#newest)
    this.run.end(this.run.now, this.options.expire)
  }

  #quiet(): number {
    return this.#heardAt === -Infinity ? 0 : this.wall.now() - this.#heardAt
  }

  #screen(event: unknown, time: number): void {
    const { maxJump, idle } = this.options
    const isFar = (): boolean => time > this.#newest + this.#quiet() + maxJump
    if (this.#suspect) this.#judge(isFar() && time >= this.#suspect[1] - maxJump)
    if (!isFar()) return this.#accept(event, time)
    this.#suspect = [event, time]
    if (idle < Infinity && this.#newest === -Infinity) this.#heardAt = this.wall.now()
  }

  #judge(plausible: boolean, heardAt?: number): void {
    if (!this.#suspect) return
    const [event, at] = this.#suspect
    this.#suspect = undefined
    if (plausible) this.#accept(event, at)
    else this.#invalid(event, `a lone event at ${at} is too far ahead. Raise maxJump`)
    this.#heardAt = heardAt ?? this.#heardAt
  }

  #accept(event: unknown, time: number): void {
    const { run } = this
    const { lateness, idle } = this.options
    if (time < run.now) return this.#late(event, time)
    if (idle < Infinity) this.#heardAt = this.wall.now()
    if (time > this.#newest) this.#newest = time
    if (lateness === 0) return run.deliver(event, (run.now = time))
    // What is due goes first, so that a full buffer can always drain.
    this.#moveTo(this.#newest - lateness)
    if (time <= run.now) run.deliver(event, time)
    else if (run.port.budget.hold(run.root, event)) this.#holdBack(event, time)
  }

  #holdBack(event: unknown, at: number): void {
    this.#held.push({ at, rank: 0, order: this.#arrivals++, later: undefined, event })
  }

  #moveTo(time: number): void {
    const { run } = this
    if (time > run.now) run.now = time
    for (let next; (next = this.#held.peek()) && next.at <= time && !run.isStopped;) {
      this.#held.shift(next)
      run.port.budget.release(run.root)
      run.deliver(next.event, next.at)
    }
    if (time >= run.due) run.advance(time, false)
  }

  #late(event: unknown, time: number): void {
    const { run } = this
    const message = `eventTime: an event at ${time} is ${run.now - time} ms behind the clock. Raise lateness, or pass onLate. Join sorted files with mergeByTime.`
    run.late++
    setAside(run.port, undefined, this.options.onLate, 'late', message, event)
  }

  #invalid(event: unknown, problem: string): void {
    const message = `eventTime: ${problem}, or pass onInvalid.`
    setAside(this.run.port, undefined, this.options.onInvalid, 'invalid', message, event)
  }
}
