import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { connectAsync } from 'mqtt'
import { expect, it, onTestFinished, vi } from 'vitest'
import { startMosquitto } from '../support/mosquitto.js'
import { describeWith } from '../support/programs.js'

const until = (check: () => void) => vi.waitFor(check, { timeout: 100_000 })
const minute = (count: number) => new Date(Date.UTC(2024, 0, 1, 0, count)).toISOString()

async function setUp(program: string) {
  const broker = await startMosquitto(program)
  const folder = mkdtempSync(join(tmpdir(), 'service-'))
  const state = join(folder, 'state')
  const client = await connectAsync(broker.url)
  onTestFinished(async () => {
    await client.endAsync(true)
    await broker.close()
    rmSync(folder, { recursive: true })
  })
  const send = (sensor: string, text: string) =>
    client.publishAsync(`sensors/${sensor}/temperature`, text, { qos: 1 })
  const start = (...options: string[]) => {
    const args = ['--import', 'tsx', 'examples/sensors/service.ts', broker.url, '--state', state]
    const child = spawn(process.execPath, [...args, ...options], {
      cwd: new URL('../..', import.meta.url),
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    const service = {
      alarms: [] as unknown[],
      log: '',
      exit: once(child, 'close'),
      says: (text: string) => until(() => expect(service.log).toContain(text)),
      async stop() {
        child.kill('SIGTERM')
        expect(await service.exit).toEqual([0, null])
        expect(service.log).toContain('Saved and stopped.')
      },
    }
    createInterface(child.stdout).on('line', (line) => service.alarms.push(JSON.parse(line)))
    child.stderr.on('data', (chunk: Buffer) => (service.log += chunk.toString()))
    return service
  }
  const read = (sensor: string, timestamp: string, value: number) =>
    send(sensor, JSON.stringify({ timestamp, value }))
  return { broker, state, send, read, start }
}

const alarm = (alarm: string, sensor: string, since: string, at: string) => ({
  id: expect.stringMatching(/^[0-9a-f]{32}$/),
  alarm,
  sensor,
  since,
  at,
})

describeWith('mosquitto', 'the sensor service', (program) => {
  it('keeps pending alarms and queued readings through a restart', async () => {
    const { state, send, read, start } = await setUp(program)
    const first = start()
    await first.says('Listening')
    await read('oven', minute(0), 105)
    await read('pump', minute(5), 40)
    await read('oven', minute(10), 106)
    await read('fan', '2999-01-01T00:00:00Z', 20)
    await send('fan', 'warm')
    await first.says('not JSON')
    expect(first.log).toContain('"fan" is from the future')
    await first.stop()
    expect(first.alarms).toEqual([])

    for (const at of [20, 30, 40]) await read('oven', minute(at), 107)
    // A start that is refused must cost neither the checkpoint nor the readings that wait.
    const saved = readFileSync(state, 'utf8')
    const changed = start('--hold', '20m')
    expect(await changed.exit).toEqual([1, null])
    expect(changed.log).toContain('belongs to another rule')
    expect(readFileSync(state, 'utf8')).toBe(saved)

    const second = start()
    await until(() => expect(second.alarms).toHaveLength(2))
    await second.stop()
    expect(second.alarms).toEqual([
      alarm('silence', 'pump', minute(5), minute(20)),
      alarm('overheating', 'oven', minute(0), minute(30)),
    ])
  })

  it('reports silence when every sensor is quiet, and stops cleanly without a broker', async () => {
    const { broker, read, start } = await setUp(program)
    const service = start('--silence', '1s', '--lateness', '200ms')
    await service.says('Listening')
    await read('pump', minute(0), 40)
    await until(() => expect(service.alarms).toHaveLength(1))
    await broker.stop()
    await service.says('Broker:')
    await service.stop()
    expect(service.alarms).toEqual([
      alarm('silence', 'pump', minute(0), '2024-01-01T00:00:01.000Z'),
    ])
  })
})
