import type { Plugin } from 'vite'
import { WebSocketServer } from 'ws'
import { sampleReadings } from './monitor/feeds/sample.js'

const PATH = '/made-up-sensors'
const STEP_MS = 400

/** Has the development server send made-up readings, and tells the page where. */
export function sampleSocket(): Plugin {
  return {
    name: 'sample-socket',
    apply: 'serve',
    transformIndexHtml: (html) => html.replace('id="address"', `$& data-sample="${PATH}"`),
    configureServer({ httpServer }) {
      const server = new WebSocketServer({ noServer: true })
      httpServer?.on('upgrade', (request, socket, head) => {
        if (request.url !== PATH) return
        server.handleUpgrade(request, socket, head, (client) => {
          // Steps come from the clock, so that the readings carry on across a reload.
          const timer = setInterval(() => {
            const readings = sampleReadings(Math.round(Date.now() / STEP_MS))
            for (const reading of readings) client.send(JSON.stringify(reading))
          }, STEP_MS)
          client.on('close', () => clearInterval(timer))
          client.on('error', () => client.terminate())
        })
      })
    },
  }
}
