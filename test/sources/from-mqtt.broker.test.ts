import * as t from 'io-ts'
import mqtt, { type IClientOptions, type MqttClient } from 'mqtt'
import { fromMqtt, type Codec, type MqttMessage, type MqttOptions } from 'rxjs-cep'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { startMosquitto, type Mosquitto } from '../support/mosquitto.js'
import { until } from './collect.js'
import { describeWith } from '../support/programs.js'

describeWith('mosquitto', 'fromMqtt', (program) => {
  let broker: Mosquitto
  let clients: MqttClient[]

  beforeEach(async () => {
    broker = await startMosquitto(program)
    clients = []
  })
  afterEach(async () => {
    await Promise.all(clients.map((client) => client.endAsync(true)))
    await broker.close()
  })

  function connect(options: IClientOptions = {}) {
    const client = mqtt.connect(broker.url, { reconnectPeriod: 20, ...options })
    clients.push(client.on('error', () => {}))
    return client
  }

  async function publish(messages: [string, string][], retain = false) {
    const client = await mqtt.connectAsync(broker.url)
    for (const [topic, text] of messages) await client.publishAsync(topic, text, { qos: 1, retain })
    await client.endAsync()
  }

  async function listen<A>(
    client: MqttClient,
    topics: string | string[],
    codec: Codec<A>,
    options: MqttOptions = {},
  ) {
    const messages: MqttMessage<A>[] = []
    const [onSubscribed, error, complete] = [vi.fn(), vi.fn(), vi.fn()]
    const subscription = fromMqtt(client, topics, codec, { ...options, onSubscribed }).subscribe({
      next: (message) => messages.push(message),
      error,
      complete,
    })
    await until(() => expect(onSubscribed).toHaveBeenCalled())
    const values = () => messages.map(({ value }) => value)
    return { messages, values, subscription, onSubscribed, error, complete }
  }

  /** A round trip, after which the broker has handled all that the client sent before. */
  const settle = (client: MqttClient) => client.publishAsync('settle', '', { qos: 1 })

  it('gives each source on a client the topics of its own filters', async () => {
    const client = connect()
    const ovens = await listen(client, 'oven/+/celsius', t.number)
    const rest = await listen(client, ['door/#', '$share/group/fan'], t.number)
    await publish([
      ['oven/1/celsius', '1'],
      ['oven/1/2/celsius', '2'],
      ['door', '3'],
      ['door/a/b', '4'],
      ['fan', '5'],
      ['oven/2/celsius', '6'],
    ])
    await until(() =>
      expect(ovens.messages).toEqual([
        { topic: 'oven/1/celsius', value: 1, retained: false },
        { topic: 'oven/2/celsius', value: 6, retained: false },
      ]),
    )
    expect(rest.values()).toEqual([3, 4, 5])
  })

  it('marks a retained message, and passes text on request', async () => {
    await publish([['door', 'OPEN']], true)
    const { messages } = await listen(connect(), 'door', t.string, { format: 'text' })
    await until(() => expect(messages).toEqual([{ topic: 'door', value: 'OPEN', retained: true }]))
  })

  it('reports bad messages with their topic and goes on', async () => {
    const onInvalid = vi.fn()
    const codec = t.type({ c: t.number })
    const { values } = await listen(connect(), 's/+', codec, { onInvalid, maxLength: 1000 })
    await publish([
      ['s/a', '{"c":'],
      ['s/b', '{"c":"hot"}'],
      ['s/c', 'x'.repeat(1001)],
      ['s/d', '{"c":1}'],
    ])
    await until(() => expect(values()).toEqual([{ c: 1 }]))
    expect(onInvalid.mock.calls.map(([input, error]) => [input, error.message])).toEqual([
      [{ topic: 's/a', text: '{"c":' }, expect.stringContaining('"s/a": it is not JSON')],
      [{ topic: 's/b', text: '{"c":"hot"}' }, expect.stringContaining('"s/b": c is "hot"')],
      [{ topic: 's/c', text: 'x'.repeat(200) }, expect.stringContaining('maxLength, 1000')],
    ])
  })

  it('fails on a bad message without onInvalid, and leaves the client usable', async () => {
    const client = connect()
    const { error } = await listen(client, 's', t.number)
    await publish([['s', 'true']])
    await until(() => expect(error.mock.calls[0]?.[0]).toMatchObject({ code: 'invalid' }))
    const { values } = await listen(client, 's', t.number)
    await publish([['s', '1']])
    await until(() => expect(values()).toEqual([1]))
  })

  it.each<IClientOptions>([
    {},
    { resubscribe: false },
    { protocolVersion: 5 },
    { clean: false, clientId: 'kept' },
  ])('flows again after the broker is killed and restarted, with %j', async (options) => {
    const client = connect(options)
    const { values, onSubscribed, error } = await listen(client, 's/#', t.number)
    await publish([['s/a', '1']])
    await until(() => expect(values()).toEqual([1]))
    await broker.stop('SIGKILL')
    await broker.start()
    await until(() => expect(onSubscribed).toHaveBeenCalledTimes(2))
    await settle(client)
    await publish([
      ['s/a', '2'],
      ['s/b', '3'],
    ])
    await until(() => expect(values()).toEqual([1, 2, 3]))
    expect(error).not.toHaveBeenCalled()
  })

  it('gives up a filter when its last source unsubscribes', async () => {
    const client = connect()
    const listeners = () =>
      (['message', 'connect', 'end'] as const).map((e) => client.listenerCount(e))
    await settle(client)
    const before = listeners()
    const first = await listen(client, 's', t.number)
    const second = await listen(client, 's', t.number)
    first.subscription.unsubscribe()
    await settle(client)
    await publish([['s', '1']])
    await until(() => expect(second.values()).toEqual([1]))
    second.subscription.unsubscribe()
    expect([first.values(), listeners()]).toEqual([[], before])

    const topics: string[] = []
    await client.on('message', (topic) => topics.push(topic)).subscribeAsync('last')
    await publish([
      ['s', '2'],
      ['last', '3'],
    ])
    await until(() => expect(topics).toEqual(['last']))
  })

  it('gets what was sent between two runs of a persistent session', async () => {
    const session = { clean: false, clientId: 'service' }
    const client = connect(session)
    ;(await listen(client, 's', t.number)).subscription.unsubscribe()
    await client.endAsync()
    await publish([['s', '1']])
    const { values } = await listen(connect(session), 's', t.number)
    await until(() => expect(values()).toEqual([1]))
  })

  it('lets the client end after an unsubscription during an outage', async () => {
    const client = connect()
    const { subscription } = await listen(client, 's', t.number)
    await broker.stop()
    await until(() => expect(client.connected).toBe(false))
    subscription.unsubscribe()
    expect(Object.keys(client.outgoing)).toEqual([])
    await client.endAsync()
  })

  it('completes when the client is ended', async () => {
    const client = connect()
    const { complete } = await listen(client, 's', t.number)
    await client.endAsync()
    expect(complete).toHaveBeenCalledOnce()
  })
})
