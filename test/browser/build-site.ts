import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'vite'
import type { TestProject } from 'vitest/node'

declare module 'vitest' {
  interface ProvidedContext {
    /** The folder of the dashboard's production build. */
    site: string
  }
}

/** Builds the dashboard once, for all the browser suites. */
export default async function buildSite(project: TestProject): Promise<() => void> {
  const root = fileURLToPath(new URL('../../examples/dashboard', import.meta.url))
  const outDir = mkdtempSync(join(tmpdir(), 'dashboard-'))
  await build({ root, logLevel: 'error', build: { outDir } })
  project.provide('site', outDir)
  return () => rmSync(outDir, { recursive: true })
}
