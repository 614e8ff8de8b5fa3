// Writes the named samples of a page of the manual into a folder: write-samples.ts PAGE FOLDER
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { samplesIn } from '../test/docs/markdown.js'

const [page, folder] = process.argv.slice(2) as [string, string]
for (const { name, code } of samplesIn(page, readFileSync(page, 'utf8'))) {
  if (name) writeFileSync(join(folder, name), code)
}
