// Runs the service against a broker, three gateways and an unreliable receiver, all on loopback.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { startMosquitto } from './broker.js'
import { Gateway } from './gateway.js'
import { GATEWAYS, rounds } from './plant.js'
import { startReceiver } from './receiver.js'

const SERVICE = fileURLToPath(new URL('../main.ts', import.meta.url))
const LIMITS = ['--hold', '10s', '--silence', '5s', '--lateness', '1s', '--idle', '1m']
const BEHIND_MS = 600_000

async function main(): Promise<void> {
  const broker = await startMosquitto('mosquitto', { detached: true })
  const folder = mkdtempSync(join(tmpdir(), 'plant-'))
  const seen = new Set<string>()
  const receiver = await startReceiver(({ id, alarm, sensor, since }) => {
    if (Math.random() < 0.3) return false
    console.log(`${seen.has(id) ? 'repeat' : 'PAGE  '} ${sensor}: ${alarm} since ${since}`)
    return !!seen.add(id)
  })
  const stopping = new AbortController()
  const { signal } = stopping
  process.on('SIGINT', () => stopping.abort()).on('SIGTERM', () => stopping.abort())

  let service: ChildProcess | undefined
  const start = (): Promise<void> =>
    new Promise((resolve, reject) => {
      const args = [broker.url, receiver.url, '--state', join(folder, 'plant.db'), ...LIMITS]
      service = spawn(process.execPath, [...process.execArgv, SERVICE, ...args], {
        stdio: ['ignore', 'inherit', 'pipe'],
      })
      console.log(`To crash the service: kill -9 ${service.pid}`)
      createInterface(service.stderr!).on('line', (line) => {
        console.log(`       service: ${line}`)
        if (line.startsWith('Listening')) resolve()
      })
      service.on('exit', (_, killedBy) => {
        if (killedBy === 'SIGKILL' && !signal.aborted) return resolve(start())
        stopping.abort()
        reject(new Error('The service has ended.'))
      })
    })

  console.log('200 sensors report each second. Gateway east is 10 minutes behind, south uploads')
  console.log('every 20 seconds, and the receiver fails 30% of the time. Ctrl-C ends it all.')
  const gateways = GATEWAYS.map((name) => new Gateway(broker.url, name))
  try {
    await start()
    let round = 0
    for (const readings of rounds(Date.now(), 1000)) {
      if (signal.aborted) break
      const isDue = ++round % 20 === 0
      for (const gateway of gateways) {
        const lag = gateway.name === 'east' ? BEHIND_MS : 0
        gateway.record(
          readings.map((reading) => ({ ...reading, timestamp: reading.timestamp - lag })),
        )
        if (isDue || gateway.name !== 'south') await gateway.upload(Infinity)
      }
      await sleep(1000)
    }
  } finally {
    stopping.abort()
    if (service?.kill('SIGTERM')) await once(service, 'exit')
    receiver.close()
    await Promise.all(gateways.map((gateway) => gateway.close()))
    await broker.close()
    rmSync(folder, { recursive: true })
  }
}

main().catch((error: Error) => {
  console.error(error.message)
  process.exitCode = 1
})
