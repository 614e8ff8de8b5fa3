// Starts nats-server processes on loopback: one, or a cluster. The tests and the benchmark use it too.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'

export interface Servers {
  readonly urls: string[]
  /** Kills the server of this name, as a power cut would. They are named `n0`, `n1` and so on. */
  kill(name: string): Promise<void>
  /** Starts it again, with its data. */
  start(name: string): Promise<void>
  /** Ends them all, and removes their data. */
  close(): Promise<void>
}

/** `detached` servers are out of reach of Ctrl-C, so that workers can still save when it is pressed. */
export async function startServers(
  mapping: string,
  { count = 1, detached = false } = {},
): Promise<Servers> {
  const folder = mkdtempSync(join(tmpdir(), 'nats-'))
  const ports = await freePorts(2 * count)
  const routes = ports.slice(count).map((port) => `"nats://127.0.0.1:${port}"`)
  const names = Array.from({ length: count }, (_, index) => `n${index}`)
  names.forEach((name, index) => {
    const cluster = `cluster { name: local, listen: "127.0.0.1:${ports[count + index]}", routes: [${routes.join()}] }`
    const lines = [
      `server_name: ${name}`,
      `listen: "127.0.0.1:${ports[index]}"`,
      `jetstream { store_dir: ${JSON.stringify(join(folder, name))} }`,
      `mappings {\n${mapping}\n}`,
      count > 1 ? cluster : '',
    ]
    writeFileSync(join(folder, `${name}.conf`), `${lines.join('\n')}\n`)
  })

  const running = new Map<string, ChildProcess>()
  const start = (name: string): Promise<void> =>
    new Promise((resolve, reject) => {
      const child = spawn('nats-server', ['-c', join(folder, `${name}.conf`)], {
        stdio: ['ignore', 'ignore', 'pipe'],
        // Debian puts it in /usr/sbin, which is not on an ordinary user's PATH.
        env: { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` },
        detached,
      })
      running.set(name, child)
      let log = ''
      child.stderr.on('data', (chunk: Buffer) => {
        log = log.slice(-2000) + chunk.toString()
        if (log.includes('Server is ready')) resolve()
      })
      child.on('close', () => reject(new Error(`nats-server ended:\n${log}`)))
      child.on('error', ({ message }) =>
        reject(new Error(`nats-server did not start (${message}). Install version 2.9 or later.`)),
      )
    })
  const kill = async (name: string): Promise<void> => {
    const child = running.get(name)
    if (child?.pid && child.kill('SIGKILL')) await once(child, 'exit')
  }
  const abandon = (): void => running.forEach((child) => child.pid && child.kill('SIGKILL'))
  const close = async (): Promise<void> => {
    process.off('exit', abandon)
    await Promise.all(names.map(kill))
    rmSync(folder, { recursive: true, force: true })
  }

  process.on('exit', abandon)
  try {
    await Promise.all(names.map(start))
  } catch (error) {
    await close()
    throw error
  }
  return { urls: ports.slice(0, count).map((port) => `127.0.0.1:${port}`), kill, start, close }
}

async function freePorts(count: number): Promise<number[]> {
  const probes = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(probes.map((probe) => once(probe, 'listening')))
  const ports = probes.map((probe) => (probe.address() as AddressInfo).port)
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')))
  return ports
}
