import { Cron } from 'croner'
import { asyncScheduler, Observable } from 'rxjs'
import { refuse, show } from '../engine/errors.js'
import { checkOptions } from '../engine/options.js'
import { fixedOffset, toZone } from '../engine/zone.js'

/** The event that `calendarTicks` emits. */
export interface CalendarTick<T extends string = 'tick'> {
  readonly type: T
  /** The moment for which the tick was planned, in ms. */
  readonly time: number
}

/** The options of `calendarTicks`. */
export interface CalendarTickOptions<T extends string = 'tick'> {
  /** The zone whose clocks the pattern follows, such as `'Europe/Oslo'`. Default: UTC. */
  readonly zone?: string
  /** The ticks' `type`, by which a rule names them. Default: `'tick'`. */
  readonly type?: T
}

/** Timers stand still while a machine sleeps, and ignore a clock that is set, so it is read this often. */
const LONGEST_WAIT = 60_000

/**
 * Emits `{ type, time }` at each moment of a cron pattern.
 *
 *     calendarTicks('0 6 * * MON-FRI', { zone: 'Europe/Oslo', type: 'shift' })
 *
 * Ticks that fell due while the process was suspended all come afterwards, each with its own time, and a
 * clock that is set back repeats none. Completes if the pattern has no further moment. Holds one timer.
 */
export function calendarTicks<const T extends string = 'tick'>(
  pattern: string,
  options: CalendarTickOptions<T> = {},
): Observable<CalendarTick<NoInfer<T>>> {
  checkOptions(options, 'calendarTicks', 'zone type')
  const { type = 'tick' as T, zone = 'UTC' } = options
  const cron = toCron(pattern, toZone(zone, 'calendarTicks: zone'))
  const after = (time: number): number | undefined => cron.nextRun(new Date(time))?.getTime()

  return new Observable((subscriber) => {
    let time = after(asyncScheduler.now())
    return asyncScheduler.schedule(function () {
      for (; time !== undefined && time <= asyncScheduler.now(); time = after(time)) {
        subscriber.next({ type, time })
        if (subscriber.closed) return
      }
      if (time === undefined) subscriber.complete()
      else this.schedule(undefined, Math.min(time - asyncScheduler.now(), LONGEST_WAIT))
    })
  })
}

function toCron(pattern: string, timezone: string): Cron {
  const utcOffset = fixedOffset(timezone)
  try {
    return new Cron(pattern, utcOffset === undefined ? { timezone } : { utcOffset })
  } catch (error) {
    return refuse(
      `calendarTicks: the pattern is ${show(pattern)} (${(error as Error).message}). Write a cron pattern, such as '0 6 * * MON-FRI'.`,
    )
  }
}
