import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, it, onTestFinished } from 'vitest'
import { eventually } from '../support/nats.js'
import { describeWith } from '../support/programs.js'

describeWith('nats-server', 'the fleet example', () => {
  it('reports the simulated faults from three workers, and stops them cleanly', async () => {
    const child = spawn(process.execPath, ['--import', 'tsx', 'examples/fleet/main.ts'], {
      cwd: new URL('../..', import.meta.url),
    })
    onTestFinished(() => void child.kill('SIGTERM'))
    // The workers share its output, so this also waits for them.
    const closed = once(child, 'close')
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk: Buffer) => (output += chunk.toString()))
    }
    // The first two faults begin in seconds 2 and 4, at sensors 2 × 37 and 4 × 37.
    await eventually(() => output.includes('sensor-74: overheating'))
    await eventually(() => output.includes('sensor-148: silence'))
    await eventually(() => new Set(output.match(/worker \d+: acquired/g)).size === 3)
    const before = output.length
    child.kill('SIGTERM')
    expect(await closed).toEqual([0, null])
    expect(new Set(output.slice(before).match(/worker \d+: released/g)).size).toBe(3)
    expect(output).toMatch(/Stopped\.\n$/)
  })
})
