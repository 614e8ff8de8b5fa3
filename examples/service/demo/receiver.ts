import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import type { Notification } from '../webhook.js'

export interface Receiver {
  readonly url: string
  close(): void
}

/** A webhook on loopback. It answers 503 to each notification that `take` refuses. */
export async function startReceiver(
  take: (notification: Notification) => boolean,
): Promise<Receiver> {
  const server = createServer((request, response) => {
    json(request).then(
      (body) => response.writeHead(take(body as Notification) ? 204 : 503).end(),
      () => response.writeHead(400).end(),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  }
}
