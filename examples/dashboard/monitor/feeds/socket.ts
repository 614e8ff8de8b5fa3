import * as t from 'io-ts'
import { defer, map, type Observable, of, tap } from 'rxjs'
import { fromWebSocket, numberFromText } from 'rxjs-cep'
import type { Feed } from '../feed.js'
import { duration, MINUTE } from '../format.js'
import type { Memory } from '../memory.js'
import { say, skipper } from '../views/message.js'
import { sensorRules, toPoint } from './sensors.js'

const Message = t.intersection([
  t.type({ value: numberFromText() }),
  t.partial({ sensor: t.string }),
])

/** Follows a WebSocket. Its readings are timed as they arrive. */
export function sensorSocket(address: string, memory: Memory): Observable<Feed> {
  return defer(() => {
    if (!/^wss?:\/\//i.test(address) || !URL.canParse(address)) {
      throw new Error(
        `“${address}” is not a WebSocket address. Write ws://host:port or wss://host.`,
      )
    }
    memory.write('address', address)
    const skip = skipper('message')
    const messages = fromWebSocket(address, Message, {
      maxLength: 4096,
      onOpen: () => say('Connected.'),
      onInvalid: (_, error) => skip(error),
      onDisconnect: ({ message }, wait) =>
        say(`${message} Trying again in ${duration(wait)}.`, 'warning'),
    })
    return of<Feed>({
      title: `Live from ${new URL(address).host}`,
      drawAs: 'lines',
      span: MINUTE,
      events: messages.pipe(
        map(({ value, sensor }) => toPoint(Date.now(), value, sensor)),
        tap({ complete: () => say('The server closed the connection.', 'warning') }),
      ),
      rules: sensorRules({ unit: 'seconds', hot: 5, quiet: 30 }, skip),
      memory,
    })
  })
}
