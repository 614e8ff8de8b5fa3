import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer } from 'vite'
import { expect, it, onTestFinished } from 'vitest'
import { button, figure } from './monitor.js'
import { describeDashboard, eventually, root } from './site.js'

describeDashboard('npm run dashboard', (open) => {
  it('starts from an empty cache, and offers a WebSocket to follow', async () => {
    const cacheDir = mkdtempSync(join(tmpdir(), 'dashboard-'))
    // Other work in the tree must not reload the page.
    const options = { host: '127.0.0.1', port: 0, watch: null }
    const server = await createServer({ root, cacheDir, logLevel: 'error', server: options })
    onTestFinished(async () => {
      await server.close()
      rmSync(cacheDir, { recursive: true })
    })
    await server.listen()

    const { page } = await open(server.resolvedUrls!.local[0])
    await eventually(() => figure(page, 'received')).toBeGreaterThan(0)
    await page.getByRole('radio', { name: 'WebSocket' }).check()
    await button(page, 'Connect').click()
    await eventually(() => page.textContent('#legend')).toContain('boiler')
    expect(await page.textContent('#link')).toBe('Connected')
  })
})
