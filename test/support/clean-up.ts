import { afterAll, vi } from 'vitest'

// Test files share a process, so what one has faked must not reach the next.
afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals()
})
