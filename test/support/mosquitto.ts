import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'

export interface Mosquitto {
  readonly url: string
  /** Stops the broker. SIGTERM lets it save its sessions, if it is persistent. */
  stop(signal?: NodeJS.Signals): Promise<void>
  /** Starts it again on the same port. */
  start(): Promise<void>
  /** Stops it for good, and removes its files. */
  close(): Promise<void>
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Starts a broker on loopback. `program` is the path that `describeWith('mosquitto', …)` gives. */
export async function startMosquitto(
  program: string,
  { persistent = false } = {},
): Promise<Mosquitto> {
  const folder = mkdtempSync(join(tmpdir(), 'mosquitto-'))
  const port = await freePort()
  const config = join(folder, 'mosquitto.conf')
  const settings = [
    `listener ${port} 127.0.0.1`,
    'allow_anonymous true',
    // Started by root, it would become a user that can't write to the folder.
    `user ${userInfo().username}`,
    `persistence ${persistent}`,
    `persistence_location ${folder}/`,
    'log_dest stderr',
  ]
  writeFileSync(config, `${settings.join('\n')}\n`)
  let child: ChildProcess | undefined

  const start = (): Promise<void> =>
    new Promise((resolve, reject) => {
      let log = ''
      child = spawn(program, ['-c', config], { stdio: ['ignore', 'ignore', 'pipe'] })
      child.on('error', reject).on('close', () => reject(new Error(`mosquitto ended:\n${log}`)))
      child.stderr!.on('data', (chunk: Buffer) => {
        if (/version \S+ running/.test((log += chunk.toString()))) resolve()
      })
    })
  const stop = async (signal: NodeJS.Signals = 'SIGTERM'): Promise<void> => {
    if (child?.kill(signal)) await once(child, 'exit')
  }

  await start()
  return {
    url: `mqtt://127.0.0.1:${port}`,
    start,
    stop,
    async close() {
      await stop('SIGKILL')
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
