import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { samplesIn } from './markdown.js'
import { root, workshop } from './workshop.js'

const PAGE = 'docs/dashboards.md'

/** Writes the samples of the dashboards page as files, exactly as the page shows them. */
export function dashboardSamples() {
  const { folder, remove } = workshop(samplesIn(PAGE, readFileSync(join(root, PAGE), 'utf8')))
  return { folder: join(folder, PAGE), remove }
}
