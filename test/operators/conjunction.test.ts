import { conjunction, consume, detect, inclusive, select } from 'rxjs-cep'
import { test } from 'vitest'
import { draws, refuses, type Rule } from './support/draws.js'

const ab = { a: 'a', b: 'b' }

test('matches in either order, the oldest first and each event once', () => {
  draws(conjunction(ab), '-bba-a-ab|', '---m-n--o|', {
    m: { events: 'a@3 b@1', start: 1, end: 3 },
    n: 'a@5 b@2',
    o: 'a@7 b@8',
  })
})

test('waits for every operand', () => {
  draws(conjunction({ a: 'a', b: 'b', c: 'c' }), '-ccaab|', '-----m|', { m: 'a@3 b c@1' })
})

test('never takes one event for two operands', () => {
  draws(conjunction({ any: () => true, a: 'a' }), '-a-x|', '---m|', { m: 'x a' })
})

test('within leaves out its end, unless it is inclusive', () => {
  draws(conjunction(ab, { within: 3 }), '-b--a-b|', '------m|', { m: 'a b@6' })
  draws(conjunction(ab, { within: inclusive(3) }), '-b--a-b|', '----m--|', { m: 'a b@1' })
})

test('where sees all operands', () => {
  const rule: Rule = conjunction(ab, { where: ({ a, b }) => a.at === 2 * b.at })
  draws(rule, '-bbba-a|', '----m-n|', { m: 'a@4 b@2', n: 'a@6 b@3' })
})

test('as a join, emits each pair once', () => {
  draws(detect(conjunction(ab), select('each'), consume('none')), '-aba-b---|', '--mn-(op)|', {
    m: 'a@1 b@2',
    n: 'a@3 b@2',
    o: 'a@1 b@5',
    p: 'a@3 b@5',
  })
})

test('reports nothing unfinished, and passes on an error', () => {
  draws(conjunction(ab), '-a-|', '---|')
  draws(conjunction(ab), '-a-#', '---#')
})

test('refuses bad options', () => {
  refuses(() => conjunction({}), 'conjunction', 'Pass named operands')
  refuses(
    () => conjunction(ab, { within: '2 min' as never }),
    'conjunction: within is "2 min"',
    "'40m'",
  )
  refuses(() => conjunction(ab, { gap: 'strict' } as never), '"gap"', '"within", "where"')
  refuses(() => conjunction(ab, { where: 'a' as never }), 'where', 'Pass a function')
})
