import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, it } from 'vitest'

function findProgram(name: string): string | undefined {
  // Debian puts servers in /usr/sbin, which is not on an ordinary user's PATH.
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  return folders
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK)
        return true
      } catch {
        return false
      }
    })
}

/** A suite that needs a program: skipped by name where it is missing, and failed instead in CI. */
export function describeWith(program: string, title: string, suite: (path: string) => void) {
  const path = findProgram(program)
  describe(title, () => {
    if (path) return suite(path)
    it(`needs ${program}`, ({ skip }) => {
      if (process.env.CI === 'true') throw new Error(`${program} is not installed`)
      process.stderr.write(`Skipped "${title}": ${program} is not installed\n`)
      skip()
    })
  })
}
