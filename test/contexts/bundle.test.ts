import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { expect, test } from 'vitest'

/** The files that a browser bundle of some exports draws on. */
async function bundle(names: string) {
  const { metafile } = await build({
    stdin: {
      contents: `export { ${names} } from './index.ts'`,
      resolveDir: fileURLToPath(new URL('../../src', import.meta.url)),
    },
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['rxjs'],
    metafile: true,
    write: false,
  })
  const { inputs } = Object.values(metafile.outputs)[0]!
  const files = Object.keys(inputs).filter((file) => inputs[file]!.bytesInOutput > 0)
  return files.join()
}

test('the library for time zones is bundled only with calendarWindow', async () => {
  const others = `fixedWindow, tumblingWindow, slidingWindow, countWindow, sessionWindow, eventWindow,
    stateWindow, categorize, partitionBy, eventTime, cooldown, maxMatches`
  expect(await bundle(others)).not.toMatch(/temporal/)
  expect(await bundle('calendarWindow')).toMatch(/temporal-polyfill/)
})

test('partitionBy and eventTime bring in no window', async () => {
  const files = await bundle('detect, partitionBy, eventTime')
  expect(files).toMatch(/partitions/)
  expect(files).not.toMatch(/window/)
})

test('what has a flooding key give way is bundled only with limits', async () => {
  const floodControl = /floods|waiting-shares/
  expect(await bundle('sequence, partitionBy, eventTime')).not.toMatch(floodControl)
  expect(await bundle('limits')).toMatch(floodControl)
})
