import * as t from 'io-ts'
import { BehaviorSubject, catchError, defer, EMPTY, fromEvent, ignoreElements, map } from 'rxjs'
import { merge, type Observable, switchMap, tap, timer } from 'rxjs'
import { fromWebSocket, numberFromText } from 'rxjs-cep'
import { messageOf } from '../../shared/dom.js'
import type { Feed, Point, Tick } from '../feed.js'
import { duration, MINUTE } from '../format.js'
import { ListeningClock, type SavedClock } from '../listening-clock.js'
import type { Memory } from '../memory.js'
import type { LinkBar } from '../views/link-bar.js'
import { skipper } from '../views/message.js'
import { sensorRules, toPoint } from './sensors.js'

const TICK_MS = 200

const Message = t.intersection([
  t.type({ value: numberFromText() }),
  t.partial({ sensor: t.string }),
])

/** Follows a WebSocket. Its readings are timed as they arrive, and the feed outlasts each connection. */
export function sensorSocket(address: string, link: LinkBar, memory: Memory): Feed {
  // Another server has other sensors. Only the limits carry over.
  if (memory.read('address') !== address) memory.forget('run ')
  memory.write('address', address)
  const clock = new ListeningClock(memory.read<SavedClock>('run clock'))
  const skip = skipper('message')

  const connection = defer((): Observable<Point | Tick> => {
    const isUp = new BehaviorSubject(false)
    clock.interrupt()
    link.show('connecting', 'Connecting…')
    const readings = fromWebSocket(address, Message, {
      maxLength: 4096,
      onStatus: (status) => isUp.next(status),
      onOpen: () => link.show('connected', 'Connected'),
      onInvalid: (_, error) => skip(error.message),
      onDisconnect(_, wait) {
        clock.interrupt()
        link.show('lost', `No connection. Trying again in ${duration(wait)}`)
      },
    }).pipe(
      map(({ value, sensor }) => toPoint(clock.beat(), value, sensor)),
      tap({ complete: () => link.show('lost', 'The server closed the connection') }),
      catchError((error: unknown) => (link.show('lost', messageOf(error)), EMPTY)),
      tap({ complete: () => isUp.next(false) }),
    )
    const ticks = isUp.pipe(
      switchMap((up) => (up ? timer(0, TICK_MS) : EMPTY)),
      map((): Tick => ({ ...clock.beat(), isTick: true })),
    )
    return merge(ticks, readings)
  })

  return {
    title: `Sensors at ${new URL(address).host}`,
    span: MINUTE,
    events: merge(
      link.isWanted.pipe(switchMap((isWanted) => (isWanted ? connection : EMPTY))),
      fromEvent(document, 'freeze').pipe(
        tap(() => clock.interrupt()),
        ignoreElements(),
      ),
      memory.keep('run clock', () => clock.save()),
    ),
    live: { clock, memory },
    ...sensorRules({ unit: 'seconds', hot: 5, quiet: 30, lowest: 0, highest: 200 }, skip),
  }
}
