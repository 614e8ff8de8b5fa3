import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { expect, test } from 'vitest'

const parts = {
  network: 'src/network/relay.ts',
  toMermaid: 'src/network/to-mermaid.ts',
  occursAt: 'src/policies/occurs-at.ts',
  lineage: 'src/network/lineage.ts',
  certainty: 'src/network/certainty.ts',
  eventStore: 'src/history/archive.ts',
  stateOf: 'src/history/state-of.ts',
}

test.each(Object.entries(parts))('%s is bundled without the other parts', async (name, file) => {
  const root = fileURLToPath(new URL('../..', import.meta.url))
  const { metafile } = await build({
    stdin: { contents: `export { ${name} } from './src/index.ts'`, resolveDir: root },
    absWorkingDir: root,
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['rxjs'],
    metafile: true,
    write: false,
  })
  const { inputs } = Object.values(metafile.outputs)[0]!
  expect(Object.values(parts).filter((part) => inputs[part]?.bytesInOutput)).toEqual([file])
})
