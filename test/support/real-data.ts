import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, it } from 'vitest'

const folder = new URL('../../../shared/real/', import.meta.url)

/** A suite on the sensor recordings beside the checkout. A clone lacks them, so CI too skips it by name. */
export function describeWithRealData(
  title: string,
  suite: (path: (file: string) => string) => void,
) {
  describe(title, () => {
    if (existsSync(folder)) return suite((file) => fileURLToPath(new URL(file, folder)))
    it('needs ../shared/real', ({ skip }) => {
      process.stderr.write(`Skipped "${title}": ../shared/real is missing\n`)
      skip()
    })
  })
}
