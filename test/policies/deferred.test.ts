import { conjunction, deferred, detect, select, sequence, tumblingWindow } from 'rxjs-cep'
import { test } from 'vitest'
import {
  draws,
  fails,
  type Letter,
  outputs,
  refuses,
  type Rule,
} from '../operators/support/draws.js'

const pair = sequence<Letter, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })

test('with no window, decides at completion', () => {
  draws(detect(pair, select('last'), deferred()), '-aabba-|', '-------(m|)', {
    m: { events: 'a@2 b@4', start: 2, end: 7 },
  })
})

test('decides as each window closes, and not for an unfinished one', () => {
  draws(
    detect(pair, select('first'), deferred(), tumblingWindow({ size: 5 })),
    '-abb-b-a--ab-|',
    '-----m-------|',
    {
      m: { events: 'a@1 b@2', end: 5, window: { start: 0, end: 5 } },
    },
  )
})

test('has one round, so consumption takes nothing from it', () => {
  const rule: Rule = detect(conjunction({ a: 'a', b: 'b' }), select('each'), deferred())
  draws(rule, '-bab|', '----(mn|)', { m: 'a b@1', n: 'a b@3' })
})

test('keeps to within, however long ago that was', () => {
  const rule: Rule = detect(sequence({ a: 'a', b: 'b' }, { within: 2 }), select('each'), deferred())
  draws(rule, '-ab-a-b---|', '----------(m|)', { m: 'a@1 b@2' })
})

test('counts a trailing not only if its deadline was met before the close', () => {
  const rule: Rule = detect(
    sequence((s) => s.step('a', 'a').not('x'), { within: 3 }),
    select('each'),
    deferred(),
  )
  draws(rule, '-a--xax--a-|', '-----------(m|)', { m: 'a@1' })
})

test('decides nothing if the source fails', () => {
  draws(detect(pair, select('each'), deferred()), '-ab#', '---#')
})

test('needs a selection', () => {
  const remedy = "Add select('each')"
  refuses(() => detect(pair, deferred(), tumblingWindow({ size: 5 })), 'deferred sequence', remedy)
  fails('config', () => outputs(detect(pair, deferred()), []), remedy)
})

test('is refused with timeouts', () => {
  refuses(
    () =>
      detect(sequence({ a: 'a', b: 'b' }, { within: 5, emit: 'both' }), select('each'), deferred()),
    'deferred: emit is "both"',
    '"matches"',
  )
})
