import { detect, type SequenceBuilder, sequence, sessionWindow } from 'rxjs-cep'
import { expect, test } from 'vitest'
import type { Event } from '../oracle/rule.js'
import { type Operator, replay } from '../properties/engine.js'
import { line } from '../properties/lines.js'

type Steps = SequenceBuilder<Event, {}>

function timeouts(rule: unknown, input: string): string[] {
  const events = input
    .split(' ')
    .map((text, id) => ({ type: text[0]!, at: Number(text.slice(1)), id, v: 0, key: '' }))
  return replay(rule as Operator, events, { atEnd: 'expire' }).map(line)
}

test("a step's limit of 0 times out at once, with a strict gap too", () => {
  const rule = sequence(
    (s: Steps) => s.step('a', 'a').step('b', 'b', { within: 0, gap: 'strict' }),
    { emit: 'timeouts' },
  )
  expect(timeouts(rule, 'a1')).toEqual(['/ 1-1 a=0 timedOut=true'])
})

test('a timeout shows the furthest beginning, where two limits tie before a trailing not', () => {
  const rule = sequence(
    (s: Steps) => s.step('a', 'a').step('b', 'b').step('c', 'c', { within: 1 }).not('x'),
    { within: 3, emit: 'timeouts' },
  )
  expect(timeouts(rule, 'a0 b2')).toEqual(['/ 0-3 a=0 b=1 timedOut=true'])
})

test("a timeout on a session's end comes if it was set before the end last moved", () => {
  const rule = sequence((s: Steps) => s.many('a', 'a', { innerWithin: 2 }).step('b', 'b'), {
    within: 3,
    emit: 'timeouts',
  })
  expect(timeouts(detect(rule, sessionWindow({ gap: 2 })), 'a0 x1')).toEqual([
    '/0.. 0-3 a=[0] timedOut=true',
  ])
})

test("a timeout on a session's end is dropped if the last event set it", () => {
  const rule = sequence((s: Steps) => s.step('a', 'a').step('b', 'b', { within: 1 }), {
    emit: 'timeouts',
  })
  expect(timeouts(detect(rule, sessionWindow({ gap: 1 })), 'a0 a0')).toEqual([
    expect.stringMatching(/ 0-1 a=0 timedOut=true$/),
  ])
})
