import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vite'

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

export default defineConfig({
  base: './',
  // In this repository the package is its own source. A copy of the example needs no alias.
  resolve: {
    alias: [
      { find: /^rxjs-cep$/, replacement: path('../../src/index.ts') },
      { find: /^rxjs-cep\/testing$/, replacement: path('../../src/testing/index.ts') },
    ],
  },
  build: { rolldownOptions: { input: [path('index.html'), path('playground.html')] } },
})
