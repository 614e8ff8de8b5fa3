import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))

/** The lines that an example prints, run as its npm script runs it. */
export function runExample(file: string, ...options: string[]) {
  const args = ['--import', 'tsx', `examples/${file}`, ...options]
  return execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' }).trim().split('\n')
}
