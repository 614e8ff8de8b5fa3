import { defer, Observable, retry, timer, type Subscription } from 'rxjs'
import { LONGEST_TIMER, toMs, type Duration } from '../engine/duration.js'
import { refuse, show } from '../engine/errors.js'
import { toCount } from '../engine/options.js'

export interface ReconnectOptions {
  /** The wait before reconnecting. It doubles while attempts fail. Default: 1 s. */
  readonly delay?: Duration
  /** The longest wait. Default: 30 s. */
  readonly maxDelay?: Duration
  /** How many reconnections in a row may fail before the stream does. Default: `Infinity`. */
  readonly retries?: number
  /** A connection that brings nothing for this long counts as lost. Default: `Infinity`. */
  readonly timeout?: Duration
  /** Told why a connection failed or was lost, and how many ms remain until the next attempt. */
  readonly onDisconnect?: (reason: Error, wait: number) => void
}

export const RECONNECT_OPTIONS = 'delay maxDelay retries timeout onDisconnect'

/** The one kind of failure that another attempt may mend. */
export class Disconnected extends Error {
  override readonly name: string = 'Disconnected'
}

/** One connection. It calls `alive` whenever something arrives, and fails with `Disconnected` when lost. */
export type Connect<A> = (signs: { opened: () => void; alive: () => void }) => Observable<A>

/** A connection that stays open this long has worked, even if it brought nothing. */
const LASTING = 10_000

function after(ms: number, action: () => void): Subscription | undefined {
  return ms === Infinity ? undefined : timer(Math.min(ms, LONGEST_TIMER)).subscribe(action)
}

/** The address without its query or credentials, which often hold a token and don't belong in a log. */
export function addressOf(url: string | URL, source: string): string {
  if (!(url instanceof URL) && (typeof url !== 'string' || !url)) {
    refuse(`${source}: the address is ${show(url)}. Pass a URL.`)
  }
  return url.toString().replace(/[?#].*|(?<=\/\/)[^/]*@/g, '')
}

/** Checks the options, and returns what keeps a connection up. */
export function reconnecting(
  source: string,
  options: ReconnectOptions,
): <A>(connect: Connect<A>) => Observable<A> {
  const delay = toMs(options.delay ?? '1s', `${source}: delay`)
  const maxDelay = toMs(options.maxDelay ?? Math.max(delay, 30_000), `${source}: maxDelay`)
  const timeout = toMs(options.timeout ?? Infinity, `${source}: timeout`)
  const retries = toCount(options.retries ?? Infinity, `${source}: retries`, 0)
  if (timeout === 0) refuse(`${source}: timeout is 0. Leave it out to wait for ever.`)

  return <A>(connect: Connect<A>) =>
    defer(() => {
      let failures = 0
      const attempt = new Observable<A>((subscriber) => {
        const silent = (): void =>
          subscriber.error(new Disconnected(`${source}: nothing arrived for ${timeout} ms.`))
        let watchdog = after(timeout, silent)
        subscriber.add(() => watchdog?.unsubscribe())
        const alive = (): void => {
          failures = 0
          watchdog?.unsubscribe()
          if (!subscriber.closed) watchdog = after(timeout, silent)
        }
        // Opening proves nothing, as a failing server may accept and close at once. Lasting does.
        const opened = (): void => subscriber.add(after(LASTING, () => (failures = 0)))
        return connect({ opened, alive }).subscribe(subscriber)
      })
      const backOff = (error: unknown): Observable<unknown> => {
        if (!(error instanceof Disconnected) || failures >= retries) throw error
        const full = Math.min(delay * 2 ** Math.min(failures++, 64), maxDelay, LONGEST_TIMER)
        // Spread out, so that the clients of a restarted server don't all return together.
        const wait = Math.round(full * (1 - Math.random() / 2))
        options.onDisconnect?.(error, wait)
        return timer(wait)
      }
      return attempt.pipe(retry({ delay: backOff }))
    })
}
