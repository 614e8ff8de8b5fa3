import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'

test("the kit works under Node's own test runner", () => {
  const file = 'examples/custom-pattern/flapping.node.ts'
  const report = execFileSync(
    process.execPath,
    ['--import', 'tsx', '--test', '--test-reporter=tap', file],
    { cwd: new URL('../..', import.meta.url), encoding: 'utf8' },
  )
  expect(report).toMatch(/^# pass 2\n# fail 0$/m)
})
