import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { checkCount, quantile } from '../measure.js'

/** Flink's median events a second for the workloads named, if FLINK_LIB is the folder of its jars. */
export function flinkSpeeds(matches: Record<string, number>): Record<string, number> {
  const lib = process.env.FLINK_LIB
  if (!lib) {
    console.error('Flink is left out. To include it, set FLINK_LIB to the folder of its jars.')
    return {}
  }
  const classes = mkdtempSync(join(tmpdir(), 'rxjs-cep-flink-'))
  const jars = readdirSync(lib).filter((file) => /^flink-(cep|dist).*\.jar$/.test(file))
  const classPath = [classes, ...jars.map((jar) => join(lib, jar))].join(delimiter)
  try {
    const source = fileURLToPath(new URL('Workloads.java', import.meta.url))
    execFileSync('javac', ['-nowarn', '-cp', classPath, '-d', classes, source], { stdio: 'pipe' })
    return Object.fromEntries(
      Object.entries(matches).map(([name, expected]) => {
        const output = execFileSync('java', ['-Xmx4g', '-cp', classPath, 'Workloads', name], {
          encoding: 'utf8',
          stdio: 'pipe',
        })
        const runs = output
          .trim()
          .split('\n')
          .map((line) => line.split(' ').map(Number))
        for (const [found] of runs) checkCount(found!, expected)
        // The first run warms the JVM up.
        return [
          name,
          quantile(
            runs.slice(1).map((run) => run[1]!),
            0.5,
          ),
        ]
      }),
    )
  } finally {
    rmSync(classes, { recursive: true })
  }
}
