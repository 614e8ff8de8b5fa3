import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'
import { expect, it, onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'
import { describeWith } from '../support/programs.js'

const PAGE = `
  import * as t from 'io-ts'
  import { firstValueFrom, forkJoin, take, toArray } from 'rxjs'
  import * as cep from './src/index.ts'

  const row = t.type({ at: cep.timeFromText({ zone: 'Europe/Oslo' }), c: cep.numberFromText() })
  const sources = [
    cep.fromCsvBlob(new File(['At;C\\r\\n1970-01-01 01:00:01;"2,5"'], 'a.csv'), row),
    cep.fromWebSocket('ws://' + location.host, t.number, { delay: 1 }),
    cep.fromServerSentEvents('/events', t.number, { delay: 1 }),
  ]
  window.result = firstValueFrom(forkJoin(sources.map((source) => source.pipe(take(2), toArray()))))
`

describeWith('chromium', 'sources in a browser', (executablePath) => {
  it('read a File, and reconnect to a WebSocket and an event stream', async () => {
    const stdin = { contents: PAGE, resolveDir: '.' }
    const { outputFiles } = await build({ stdin, bundle: true, write: false })
    const server = createServer(({ url, headers }, response) => {
      if (url !== '/events') return response.writeHead(200, { 'Content-Type': 'text/html' }).end()
      const id = Number(headers['last-event-id'] ?? 10) + 1
      response.writeHead(200, { 'Content-Type': 'text/event-stream' })
      return response.end(`id: ${id}\ndata: ${id}\n\n`)
    }).listen(0, '127.0.0.1')
    let connections = 0
    new WebSocketServer({ server }).on('connection', (socket) => {
      socket.send(Buffer.from(`${++connections}`))
      socket.close(1012)
    })
    await once(server, 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const browser = await chromium.launch({ executablePath })
    onTestFinished(() => browser.close())

    const page = await browser.newPage()
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`)
    await page.addScriptTag({ content: outputFiles[0]!.text })
    expect(await page.evaluate('window.result')).toEqual([[{ at: 1000, c: 2.5 }], [1, 2], [11, 12]])
  })
})
