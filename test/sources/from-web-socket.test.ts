import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import * as t from 'io-ts'
import { take } from 'rxjs'
import { fromWebSocket, type WebSocketOptions } from 'rxjs-cep'
import { expect, it, onTestFinished, vi } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { all, until } from './collect.js'

async function serve(onConnection: (socket: WebSocket) => void, port = 0) {
  const server = new WebSocketServer({ host: '127.0.0.1', port }).on('connection', onConnection)
  await once(server, 'listening')
  const stop = () => {
    for (const socket of server.clients) socket.terminate()
    return new Promise<void>((resolve) => server.close(() => resolve()))
  }
  onTestFinished(stop)
  ;({ port } = server.address() as AddressInfo)
  return { server, stop, port, url: `ws://127.0.0.1:${port}/` }
}

const numbers = (url: string, options: WebSocketOptions = {}) =>
  fromWebSocket(url, t.number, { WebSocket, delay: 2, maxDelay: 20, ...options })

it('decodes text and binary messages, reports bad ones, and completes on a normal close', async () => {
  const { url } = await serve((socket) => {
    for (const data of ['1', Buffer.from('2'), '{', '"x"', '9'.repeat(11), '3']) socket.send(data)
    socket.close(1000)
  })
  const onInvalid = vi.fn()
  expect(await all(numbers(`${url}?token=secret`, { onInvalid, maxLength: 10 }))).toEqual([1, 2, 3])
  expect(onInvalid.mock.calls.map(([, error]) => error.message)).toEqual([
    expect.stringContaining(`${url}: it is not JSON`),
    expect.stringContaining(`${url}: the input is "x"`),
    expect.stringContaining(`${url}: it is longer than maxLength, 10`),
  ])
})

it('asks for its feed again after the server restarts', async () => {
  const echo = (socket: WebSocket) => socket.on('message', (data) => socket.send(data))
  const { url, port, stop } = await serve(echo)
  const [next, onDisconnect] = [vi.fn(), vi.fn()]
  let opens = 0
  const subscription = numbers(url, {
    onDisconnect,
    onOpen: (socket) => socket.send(`${++opens}`),
  }).subscribe(next)
  await until(() => expect(next).toHaveBeenCalledWith(1))
  await stop()
  await until(() => expect(onDisconnect.mock.calls.at(-1)?.[0].message).toMatch(/ECONNREFUSED/))
  const { server } = await serve(echo, port)
  await until(() => expect(next.mock.calls).toEqual([[1], [2]]))
  subscription.unsubscribe()
  await until(() => expect(server.clients.size).toBe(0))
})

it('gives up after its retries on a server that accepts and closes', async () => {
  const onConnection = vi.fn((socket: WebSocket) => socket.close(1013, 'busy'))
  const { url } = await serve(onConnection)
  await expect(all(numbers(url, { retries: 2 }))).rejects.toThrow(/code 1013: busy/)
  expect(onConnection).toHaveBeenCalledTimes(3)
})

it('fails on a bad message without onInvalid, and does not reconnect', async () => {
  const { url, server } = await serve((socket) => socket.send('null'))
  const onDisconnect = vi.fn()
  await expect(all(numbers(url, { onDisconnect }))).rejects.toMatchObject({ code: 'invalid' })
  await until(() => expect(server.clients.size).toBe(0))
  expect(onDisconnect).not.toHaveBeenCalled()
})

it('can be unsubscribed from while it connects', async () => {
  const { url, server } = await serve((socket) => socket.send('1'))
  numbers(url).subscribe().unsubscribe()
  expect(await all(numbers(url).pipe(take(1)))).toEqual([1])
  await until(() => expect(server.clients.size).toBe(0))
})

it('says what to pass where there is no WebSocket', () => {
  vi.stubGlobal('WebSocket', undefined)
  onTestFinished(() => void vi.unstubAllGlobals())
  expect(() => fromWebSocket('/feed', t.number)).toThrow(/Install ws/)
})
