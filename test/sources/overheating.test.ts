import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, it } from 'vitest'
import { bundle } from '../support/bundle.js'
import { describeWithRealData } from '../support/real-data.js'

const folder = mkdtempSync(join(tmpdir(), 'overheating-'))
afterAll(() => rmSync(folder, { recursive: true }))
const program = await bundle(
  new URL('../../examples/sensors/overheating.ts', import.meta.url),
  folder,
)

const run = (args: string[], input?: string) =>
  spawnSync(process.execPath, [program, ...args], {
    input,
    encoding: 'utf8',
  })

describeWithRealData('the overheating example', (path) => {
  it('prints the 27 alarms of the machine file, and nothing else', () => {
    const { stdout, status } = run([path('machine_temperature_system_failure.csv')])
    const times = stdout
      .trimEnd()
      .split('\n')
      .map((line) => Date.parse(line.split(' ')[0]!))
    expect(times).toEqual(JSON.parse(readFileSync(path('expected.json'), 'utf8')).overheating)
    expect([times.length, status]).toEqual([27, 0])
  })
})

it('refuses ambiguous dates until it is given their format, and skips a broken row', () => {
  const input = 'Timestamp;Value\n03/04/2015 10:00;100,5\n03/04/2015 10:05;"\n03/04/2015 10:35;99\n'
  expect(run(['-'], input)).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/line 2.*ambiguous/),
  })
  expect(run(['-', '--format', 'day-first'], input)).toMatchObject({
    status: 0,
    stdout: '2015-04-03T10:30:00.000Z overheating: above 100 since 2015-04-03T10:00:00.000Z\n',
    stderr: expect.stringMatching(/line 3: a quote/),
  })
})

it("reads a logger's own columns and offset", () => {
  const input = 'Date,Time,,\n15.04.03,10:00,1,101\n15.04.03,10:35,2,99\n'
  const columns = ['--time', 'Date', '--time', 'Time', '--value', '3']
  expect(run(['-', ...columns, '--format', 'year-first', '--zone=-04:00'], input).stdout).toBe(
    '2015-04-03T14:30:00.000Z overheating: above 100 since 2015-04-03T14:00:00.000Z\n',
  )
})

it('names the time and the cause when rows are newest first, or one is far ahead', () => {
  const file = (...times: string[]) => `timestamp,value\n${times.join(',20\n')},20\n`
  const reversed = run(['-'], file('2015-04-03 16:00', '2015-04-03 13:00', '2015-04-03 10:00'))
  expect(reversed.status).toBe(1)
  expect(reversed.stderr).toMatch(/2015-04-03T13:00:00.000Z.*oldest first/)
  const ahead = run(['-'], file('2015-04-03 10:00', '2015-04-03 10:05', '2051-04-03 10:10'))
  expect(ahead.stderr).toMatch(/2051-04-03T10:10:00.000Z.*more than a day/)
})
