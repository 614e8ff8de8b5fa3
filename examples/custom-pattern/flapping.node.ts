// The same kit under Node's own runner: node --import tsx --test examples/custom-pattern/flapping.node.ts
import { test } from 'node:test'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { flapping, type Reading } from './flapping.js'

const n: Reading = { sensor: 'door', status: 'on' }
const f: Reading = { sensor: 'door', status: 'off' }

await test('raises on the third change', () => {
  marbles(({ hot, expectObservable }) => {
    const alarms = hot('-n-f-n-f-|', { n, f }).pipe(flapping({ changes: 3, within: 10 }))
    expectObservable(alarms).toBe('-------r-|', { r: 'f@3 n@5 f@7' })
  })
})

await test('passes the stock checks', () => {
  checkOperator(flapping({ changes: 3, within: 10 }), [n, f, n, f], { wait: 20 })
})
