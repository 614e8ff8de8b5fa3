// The two real builds in one program. test/engine/shared.test.ts has the finer cases.
import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import * as imported from 'rxjs-cep'
import { checkOperator, timeline } from 'rxjs-cep/testing'

const required = createRequire(import.meta.url)('rxjs-cep')
assert.notEqual(imported.detect, required.detect)

const [a, b] = [
  { type: 'a', id: 1 },
  { type: 'b', id: 1 },
]
for (const [inner, outer] of [
  [imported, required],
  [required, imported],
]) {
  const pattern = inner.sequence({ a: 'a', b: 'b' }, { within: 5 })
  const rule = outer.detect(
    pattern,
    outer.select('last'),
    outer.partitionBy((e) => e.id),
  )
  const [[at, match]] = timeline(outer.detect(rule, outer.lineage()), [
    [0, a],
    [2, b],
  ])
  assert.deepEqual([at, match.key, inner.caused(a, match)], [2, 1, true])
  checkOperator(rule, [a, b, a, b], { wait: 9 })
  assert.throws(() => inner.sequence({}), outer.CepError)
}
