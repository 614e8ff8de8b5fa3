// Writes docs/api: the reference, its diagrams and the API report. With --check, fails if they are stale.
import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { illustrate } from './diagrams.js'
import { writeReference } from './reference.js'
import { report } from './report.js'

const COMMITTED = 'docs/api'

const fresh = mkdtempSync(join(tmpdir(), 'rxjs-cep-api-'))
try {
  const illustrations = await illustrate()
  await writeReference(fresh, illustrations)
  mkdirSync(join(fresh, 'diagrams'))
  for (const [name, { svg }] of illustrations)
    writeFileSync(join(fresh, `diagrams/${name}.svg`), svg)
  writeFileSync(join(fresh, 'report.md'), await report())

  if (!process.argv.includes('--check')) {
    rmSync(COMMITTED, { recursive: true, force: true })
    cpSync(fresh, COMMITTED, { recursive: true })
  } else if (spawnSync('diff', ['-ru', COMMITTED, fresh], { stdio: 'inherit' }).status !== 0) {
    console.error(`${COMMITTED} is stale. If these changes are meant, run: npm run docs`)
    process.exitCode = 1
  }
} finally {
  rmSync(fresh, { recursive: true })
}
