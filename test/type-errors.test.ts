// What the compiler says about common mistakes.
import { afterAll, expect, test } from 'vitest'
import { samplesIn } from './docs/markdown.js'
import { workshop } from './docs/workshop.js'

const PRELUDE = `
import type { Observable } from 'rxjs'
import * as cep from 'rxjs-cep'
type Click = { type: 'down' | 'up'; x: number; target: Element }
declare const clicks$: Observable<Click>`

const ABOUT_OPERAND =
  /^\S+ (Argument of t|T)ype '"dwn"' is not assignable to .*'(Step)?Operand<Click>'/
const ABOUT_DETECT = /goes in detect\(pattern/

const MISTAKES: [operators: string, says: RegExp][] = [
  [`cep.sequence({ a: 'up', b: 'dwn' })`, ABOUT_OPERAND],
  [`cep.detect(cep.sequence({ a: 'dwn' }, { within: 5 }), cep.select('last'))`, ABOUT_OPERAND],
  [`cep.sequence((s) => s.step('a', 'dwn'))`, ABOUT_OPERAND],
  [`cep.sequence({ a: { type: 'up', z: 1 } })`, /'z' does not exist/],
  [`cep.only({ type: 'up', z: 1 })`, /No event has all these fields/],
  [`cep.sequence((s) => s.step('a', 'up'), { within: '5sec' })`, /^\S+ Type '"5sec"'/],
  [`cep.sequence({ a: 'up' }), cep.partitionBy(() => 1)`, ABOUT_DETECT],
  [`cep.tumblingWindow({ size: 5 })`, ABOUT_DETECT],
  [`cep.eventTime(() => 1)`, ABOUT_DETECT],
  [`cep.select('last')`, ABOUT_DETECT],
  [`cep.derive(() => 1)`, ABOUT_DETECT],
  [`cep.detect(cep.only('up'), cep.partitionBy((e) => e.target))`, /A key is a primitive/],
]

const page = MISTAKES.map(([code]) => `~~~ts${PRELUDE}\nclicks$.pipe(${code})\n~~~`).join('\n')
const samples = samplesIn('mistakes.md', page.replaceAll('~', '`'))
const project = workshop(samples)
afterAll(project.remove)

test.for(MISTAKES.map(([code, says], index) => ({ code, says, index })))(
  '$code',
  ({ says, index }) => {
    const errors = project.errors(samples[index]!)
    expect(errors).toEqual([expect.stringMatching(says)])
    expect(errors[0]).not.toMatch(/overload|SequenceBuilder/i)
  },
)
