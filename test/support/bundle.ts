import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

/** Builds a program into `folder`, so that plain `node` starts it quickly and gets its signals directly. */
export async function bundle(entry: URL, folder: string): Promise<string> {
  const source = fileURLToPath(entry)
  const outfile = join(folder, `${basename(source, '.ts')}.mjs`)
  await build({
    entryPoints: [source],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: {
      js: `import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url)`,
    },
    logLevel: 'error',
  })
  return outfile
}
