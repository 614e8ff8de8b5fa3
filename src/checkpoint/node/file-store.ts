import * as fs from 'node:fs'
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { refuse, show } from '../../engine/errors.js'
import type { CheckpointStore } from '../store.js'

/**
 * Keeps a checkpoint in a file, and makes its folder if need be.
 *
 *     checkpoint(fileStore('state/overheating.checkpoint'))
 *
 * Each save goes to `PATH.tmp`, is flushed to disk and is then renamed, so a crash or a power cut
 * leaves the old checkpoint or the new one. It is synchronous: once `unsubscribe()` returns, the
 * process may exit. Only one process may use a file at a time.
 */
export function fileStore(path: string | URL): CheckpointStore {
  if (!(path instanceof URL) && (typeof path !== 'string' || path === '')) {
    refuse(`fileStore: the path is ${show(path)}. Pass the path of a file.`)
  }
  const file = resolve(path instanceof URL ? fileURLToPath(path) : path)
  const draft = `${file}.tmp`
  return {
    name: file,
    load(): string | undefined {
      try {
        return fs.readFileSync(file, 'utf8')
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
        throw error
      }
    },
    save(text): void {
      fs.mkdirSync(dirname(file), { recursive: true })
      fs.writeFileSync(draft, text, { flush: true, mode: 0o600 })
      fs.renameSync(draft, file)
      flushFolder(dirname(file))
    },
  }
}

/** A rename lasts only once its folder is flushed, which Windows does not offer. */
export function flushFolder(folder: string): void {
  if (process.platform === 'win32') return
  const descriptor = fs.openSync(folder, 'r')
  try {
    fs.fsyncSync(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}
