import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url))

export default defineConfig({
  resolve: {
    alias: [
      { find: /^rxjs-cep$/, replacement: source('index.ts') },
      { find: /^rxjs-cep\/(\w+)$/, replacement: source('$1/index.ts') },
    ],
  },
  test: {
    // Generous, because no test measures speed and CI machines are shared.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Loading the library anew for each file would cost more than most files' tests do.
    isolate: false,
    setupFiles: ['test/support/clean-up.ts'],
    // The default leaves a core unused, which on two cores is half of them.
    maxWorkers: '100%',
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{test,examples}/**/*.test.ts'],
          exclude: ['**/*.{scale,broker,browser}.test.ts'],
        },
      },
      {
        extends: true,
        test: {
          name: 'types',
          include: [],
          typecheck: { enabled: true, only: true, tsconfig: 'tsconfig.types.json' },
        },
      },
      {
        extends: true,
        test: {
          name: 'scale',
          include: ['{test,examples}/**/*.scale.test.ts'],
          // A test that measures the heap must not see what another file left in it.
          isolate: true,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          name: 'brokers',
          include: ['test/**/*.broker.test.ts'],
          sequence: { groupOrder: 2 },
        },
      },
      {
        extends: true,
        test: {
          name: 'browser',
          include: ['test/**/*.browser.test.ts'],
          // One browser under load takes two cores.
          fileParallelism: false,
          globalSetup: ['test/browser/build-site.ts'],
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
})
