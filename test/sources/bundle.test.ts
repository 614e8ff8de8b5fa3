import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { expect, it } from 'vitest'

const HEAVY = ['papaparse', 'croner', 'temporal-polyfill', 'io-ts', 'fp-ts']

it.each([
  ['detect, decode, replay, fromMqtt, fromWebSocket, fromServerSentEvents', []],
  ['fromCsvBlob', ['papaparse']],
  ['calendarTicks', ['croner']],
  ['numberFromText', ['io-ts', 'fp-ts']],
])('bundles %s for a browser with only %j', async (names, expected) => {
  const resolveDir = fileURLToPath(new URL('../../src', import.meta.url))
  const { metafile } = await build({
    stdin: { contents: `export { ${names} } from './index.ts'`, resolveDir },
    bundle: true,
    format: 'esm',
    write: false,
    metafile: true,
  })
  const inputs = Object.keys(Object.values(metafile.outputs)[0]!.inputs)
  expect(HEAVY.filter((name) => inputs.some((path) => path.includes(`/${name}/`)))).toEqual(
    expected,
  )
})
