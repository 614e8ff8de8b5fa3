import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, it } from 'vitest'

const folder = new URL('../../../shared/real/', import.meta.url)

/** A suite on the sensor recordings beside the checkout: skipped by name without them, and failed instead in CI. */
export function describeWithRealData(
  title: string,
  suite: (path: (file: string) => string) => void,
) {
  describe(title, () => {
    if (existsSync(folder)) return suite((file) => fileURLToPath(new URL(file, folder)))
    it('needs ../shared/real', ({ skip }) => {
      if (process.env.CI === 'true') throw new Error('../shared/real is missing')
      process.stderr.write(`Skipped "${title}": ../shared/real is missing\n`)
      skip()
    })
  })
}
