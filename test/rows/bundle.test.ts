import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import * as cep from 'rxjs-cep'
import { expect, test } from 'vitest'

async function filesIn(names: string[], folder: string): Promise<string[]> {
  const root = fileURLToPath(new URL('../..', import.meta.url))
  const { metafile } = await build({
    stdin: { contents: `export { ${names.join()} } from './src/index.ts'`, resolveDir: root },
    absWorkingDir: root,
    bundle: true,
    minify: true,
    format: 'esm',
    packages: 'external',
    metafile: true,
    write: false,
  })
  const { inputs } = Object.values(metafile.outputs)[0]!
  return Object.keys(inputs).filter(
    (file) => file.startsWith(folder) && inputs[file]!.bytesInOutput,
  )
}

test('only matchRecognize brings row patterns into a bundle', async () => {
  const others = Object.keys(cep).filter((name) => name !== 'matchRecognize')
  expect(await filesIn(others, 'src/rows/')).toEqual([])
  expect(await filesIn(['matchRecognize'], 'src/rows/')).toContain('src/rows/search.ts')
})

test('it is bundled without the search of sequence', async () => {
  expect(await filesIn(['matchRecognize'], 'src/matching/')).toEqual([])
})
