import { detect, partitionBy, timeFromText } from 'rxjs-cep'
import { createStreams } from 'rxjs-cep/nats'
import { fromCsv } from 'rxjs-cep/node'
import { checkOperator, marbles } from 'rxjs-cep/testing'
import { flapping, type Reading } from './flapping'

const n: Reading = { sensor: 'door', status: 'on' }
const f: Reading = { sensor: 'door', status: 'off' }
const rule = detect(
  flapping({ changes: 3, within: 10 }),
  partitionBy((e) => e.sensor),
)

const expecting = (output: string) => () =>
  marbles(({ hot, expectObservable }) => {
    expectObservable(hot('-n-f-n-f-|', { n, f }).pipe(rule)).toBe(output, { r: 'f@3 n@5 f@7' })
  })

test('raises on the third change', expecting('-------r-|'))

test('fails on a wrong expectation', () => expect(expecting('-----r---|')).toThrow())

test('passes the stock checks, which save and restore its state', () => {
  checkOperator(rule, [n, f, n, f], { wait: 20 })
})

test('reads a time in a zone', () => {
  const time = timeFromText({ zone: 'Europe/Berlin' }).decode('2024-01-01 01:00')
  expect(time).toMatchObject({ right: Date.UTC(2024, 0, 1) })
})

test('loads the other entry points', () => {
  expect([fromCsv, createStreams]).toEqual([expect.any(Function), expect.any(Function)])
})
