import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vite'
import { sampleSocket } from './sample-socket.js'

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

export default defineConfig({
  base: './',
  plugins: [sampleSocket()],
  // In this repository the package is its own source. A copy of the example needs no alias.
  resolve: {
    alias: [
      { find: /^rxjs-cep$/, replacement: path('../../src/index.ts') },
      { find: /^rxjs-cep\/testing$/, replacement: path('../../src/testing/index.ts') },
    ],
  },
  // The library imports this by an alias, which Vite would find late, and then reload the page.
  optimizeDeps: { include: ['fp-ts/es6/Either.js'] },
  build: { rolldownOptions: { input: [path('index.html'), path('playground.html')] } },
})
