// Fails if a typical bundle outgrows its ceiling, or pulls in a dependency that it doesn't use.
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'

const NAMES = 'sequence, partitionBy, eventTime'
// The bundle is well over its budget: see docs/performance.md. The ceiling only keeps it from growing.
const BUDGET = 17_639
const CEILING = 28_200

const { outputFiles, metafile } = await build({
  stdin: { contents: `export { ${NAMES} } from './dist/index.js'`, resolveDir: '.' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  external: ['rxjs'],
  // Without this, esbuild would follow `paths` and settings that users' bundlers never see.
  tsconfigRaw: {},
  metafile: true,
  write: false,
})

const bytes = gzipSync(outputFiles[0]!.contents, { level: 9 }).length
const inputs = Object.entries(Object.values(metafile.outputs)[0]!.inputs)
const strays = inputs.filter(
  ([file, input]) => input.bytesInOutput > 0 && !file.startsWith('dist/'),
)

console.log(`${NAMES}: ${bytes} bytes minified and gzipped (ceiling ${CEILING})`)
if (bytes > BUDGET) console.warn(`That is ${bytes - BUDGET} over the budget of ${BUDGET}.`)
if (bytes > CEILING || strays.length > 0) {
  for (const [file, { bytesInOutput }] of inputs) console.error(`${bytesInOutput}\t${file}`)
  process.exitCode = 1
}
