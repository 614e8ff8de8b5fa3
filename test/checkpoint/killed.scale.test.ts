import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, it, onTestFinished } from 'vitest'
import { bundle } from '../support/bundle.js'
import { random } from './support.js'

it('gives exactly the uninterrupted alarms through SIGKILL at random moments', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'killed-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const job = await bundle(new URL('killed-job.ts', import.meta.url), folder)
  const next = random(7)

  // Ten sensors take turns, so three high readings in a row span the 25 that make an alarm.
  const rows = Array.from({ length: 60_000 }, (_, at) => ({ at, high: next() < 0.3 }))
  const isHigh = (at: number) => rows[at]?.high ?? false
  const expected = rows
    .filter(({ at }) => !isHigh(at - 10) && isHigh(at) && isHigh(at + 10) && isHigh(at + 20))
    .filter(({ at }) => at + 25 < rows.length)
    .map(({ at }) => `s${at % 10} ${at + 25}`)
  const lines = rows
    .map(({ at, high }) => ({
      line: `${at},s${at % 10},${high ? 101 : 99}`,
      due: at + next() * 150,
    }))
    .sort((a, b) => a.due - b.due)
  const file = join(folder, 'readings.csv')
  writeFileSync(file, `at,sensor,value\n${lines.map(({ line }) => `${line}\n`).join('')}`)

  const alarms = new Map<string, string>()
  const run = async (killAfter: number) => {
    const child = spawn(process.execPath, [job, file, join(folder, 'state')], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const printed: string[] = []
    createInterface(child.stdout).on('line', (line) => {
      const [id, alarm] = [line.slice(0, 32), line.slice(33)]
      if (!alarms.has(id)) alarms.set(id, alarm)
      if (printed.push(alarm) === killAfter) child.kill('SIGKILL')
    })
    const [code, signal] = await once(child, 'close')
    return { printed, end: signal ?? code }
  }

  const ends = []
  for (let round = 0; round < 10; round++) ends.push((await run(1 + Math.floor(next() * 100))).end)
  const last = await run(Infinity)
  expect(ends.filter((end) => end !== 'SIGKILL' && end !== 0)).toEqual([])
  expect(ends).toContain('SIGKILL')
  expect(last.end).toBe(0)
  expect(last.printed.length).toBeLessThan(expected.length)
  expect([...alarms.values()]).toEqual(expected)
  expect(await run(Infinity)).toEqual({ printed: [], end: 0 })
})
