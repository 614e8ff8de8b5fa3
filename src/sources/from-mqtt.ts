import { Observable } from 'rxjs'
import { CepError, refuse, show } from '../engine/errors.js'
import { oneOf } from '../engine/options.js'
import type { Codec } from './codec.js'
import { guarded } from './guarded.js'
import { checkSourceOptions } from './invalid.js'
import { MessageDecoder, type MessageOptions } from './message.js'
import { topicFilter } from './topic-filter.js'

type OnMessage = (topic: string, payload: Uint8Array, packet: { retain: boolean }) => void

/** What `fromMqtt` uses of the `mqtt` package's client. */
export interface MqttClientLike {
  readonly connected: boolean
  readonly disconnecting: boolean
  readonly options: { readonly clean?: boolean | undefined }
  subscribe(
    topics: string[],
    options: { qos: 0 | 1 | 2 },
    callback: (error: Error | null) => void,
  ): unknown
  unsubscribe(topics: string[]): unknown
  on(event: 'message', listener: OnMessage): unknown
  on(event: 'connect' | 'end', listener: () => void): unknown
  removeListener(event: 'message', listener: OnMessage): unknown
  removeListener(event: 'connect' | 'end', listener: () => void): unknown
}

/** A decoded message, with the topic that it came on. */
export interface MqttMessage<A> {
  readonly topic: string
  readonly value: A
  /** The broker kept this message from earlier, and sends it again on every subscription. */
  readonly retained: boolean
}

/** The options of `fromMqtt`. */
export interface MqttOptions extends MessageOptions<{
  readonly topic: string
  readonly text: string
}> {
  /** The quality of service to ask for. Default: 1, at least once. */
  readonly qos?: 0 | 1 | 2
  /** Called whenever the topics have been subscribed to: at first, and after each reconnection. */
  readonly onSubscribed?: () => void
}

/** How many sources use each filter, as a client has one subscription for them all. */
const users = /* @__PURE__ */ new WeakMap<MqttClientLike, Map<string, number>>()

/**
 * Subscribes a client of the `mqtt` package to topics, and emits `{ topic, value, retained }` for each message.
 *
 *     fromMqtt(client, 'plant/+/temperature', t.number)
 *
 * Messages flow again after the client reconnects. One that can't be used goes to `onInvalid` with its
 * topic. Completes when the client is ended. Unsubscribing leaves the client open, and gives up the
 * topics unless the session is persistent (`clean: false`), so that the broker queues for the next run.
 */
export function fromMqtt<A>(
  client: MqttClientLike,
  topics: string | readonly string[],
  codec: Codec<A>,
  options: MqttOptions = {},
): Observable<MqttMessage<A>> {
  checkSourceOptions(options, 'fromMqtt', 'qos format maxLength onSubscribed')
  if (typeof client?.subscribe !== 'function') {
    refuse('fromMqtt needs a client. Pass what mqtt.connect() returns, or await connectAsync().')
  }
  const filters = [...new Set([topics].flat())]
  if (filters.length === 0) refuse('fromMqtt got no topic. Pass at least one.')
  const tests = filters.map(topicFilter)
  const qos = oneOf(options.qos ?? 1, 'fromMqtt: qos', [0, 1, 2])
  const describe = ({ topic }: { topic: string }): string => `A message on ${show(topic)}`
  const decoder = new MessageDecoder('fromMqtt', codec, options, describe)

  return new Observable((subscriber) => {
    if (client.disconnecting) return subscriber.complete()
    const onMessage: OnMessage = guarded(subscriber, (topic, payload, { retain }) => {
      const result = tests.some((fits) => fits(topic)) && decoder.decode(payload, { topic })
      if (result) subscriber.next({ topic, value: result.value, retained: retain })
    })
    const onAnswer = guarded(subscriber, (error: Error | null) => {
      if (!error) return options.onSubscribed?.()
      // If the connection broke first, the next one tries again.
      if (!client.connected || client.disconnecting) return
      const message = `fromMqtt: the broker refused ${show(filters)} (${error.message}). Check the client's permissions.`
      throw new CepError('config', message, undefined, { cause: error })
    })
    // The client skips the filters that it has renewed by itself.
    const onConnect = (): void => void client.subscribe([...filters], { qos }, onAnswer)
    const onEnd = (): void => subscriber.complete()

    const counts = users.get(client) ?? new Map<string, number>()
    users.set(client, counts)
    for (const filter of filters) counts.set(filter, (counts.get(filter) ?? 0) + 1)
    client.on('message', onMessage)
    client.on('connect', onConnect)
    client.on('end', onEnd)
    if (client.connected) onConnect()

    return () => {
      client.removeListener('message', onMessage)
      client.removeListener('connect', onConnect)
      client.removeListener('end', onEnd)
      for (const filter of filters) {
        if (counts.get(filter) === 1) counts.delete(filter)
        else counts.set(filter, counts.get(filter)! - 1)
      }
      if (client.options.clean !== false) release(client, filters, counts)
    }
  })
}

/** Waits for a connection, as a request queued without one would keep `client.end()` from finishing. */
function release(client: MqttClientLike, filters: string[], counts: Map<string, number>): void {
  const unsubscribe = (): void => {
    client.removeListener('connect', unsubscribe)
    const unused = filters.filter((filter) => !counts.has(filter))
    if (unused.length > 0) client.unsubscribe(unused)
  }
  if (client.disconnecting) return
  if (client.connected) unsubscribe()
  else client.on('connect', unsubscribe)
}
