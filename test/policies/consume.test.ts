import { consume, detect, select, sequence, slidingWindow } from 'rxjs-cep'
import { test } from 'vitest'
import { draws, type Letter, refuses, type Rule } from '../operators/support/draws.js'

const pair = sequence<Letter, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
const chain = sequence<Letter, { one: 'a'; two: 'a' }>({ one: 'a', two: 'a' })

test("'matched' uses each event once", () => {
  draws(detect(pair, consume('matched')), '-aabbb|', '---mn-|', { m: 'a@1 b@3', n: 'a@2 b@4' })
})

test("'none' keeps the events, and never repeats a match", () => {
  draws(detect(pair, consume('none')), '-aabxb|', '---m-n|', { m: 'a@1 b@3', n: 'a@1 b@5' })
})

test("'everything' also uses up what was not matched", () => {
  draws(detect(pair, consume('everything')), '-aabbab|', '---m--n|', { m: 'a@1 b@3', n: 'a@5 b@6' })
})

test('a list of names uses up only those', () => {
  draws(detect(chain, consume(['one'])), '-aaaa|', '--mno|', {
    m: 'a@1 a@2',
    n: 'a@2 a@3',
    o: 'a@3 a@4',
  })
  draws(detect(chain, consume(['two'])), '-aaaa|', '--mno|', {
    m: 'a@1 a@2',
    n: 'a@1 a@3',
    o: 'a@1 a@4',
  })
})

test('uses lets an event be in so many matches', () => {
  draws(detect(pair, consume({ uses: 2 })), '-aabbbbb|', '---mnop-|', {
    m: 'a@1 b@3',
    n: 'a@1 b@4',
    o: 'a@2 b@5',
    p: 'a@2 b@6',
  })
})

test('uses are counted over all operands', () => {
  draws(detect(chain, select('last'), consume({ uses: 2 })), '-aaaa|', '--mno|', {
    m: 'a@1 a@2',
    n: 'a@2 a@3',
    o: 'a@3 a@4',
  })
})

test('uses are counted after the round, so one round can exceed them', () => {
  const abc = sequence<Letter, { a: 'a'; b: 'b'; c: 'c' }>({ a: 'a', b: 'b', c: 'c' })
  draws(detect(abc, select('each'), consume({ uses: 2 })), '-abbbc----c|', '-----(mno)-|', {
    m: 'a b@2 c@5',
    n: 'a b@3 c@5',
    o: 'a b@4 c@5',
  })
})

test('a consumed event still lies in the gap', () => {
  const rule: Rule = detect(sequence({ a: 'a', b: 'b' }, { gap: 'strict' }), consume('matched'))
  draws(rule, '-aabb|', '---m-|', { m: 'a@2 b@3' })
})

test('holds within one window', () => {
  draws(
    detect(pair, consume('everything'), slidingWindow({ size: 8, every: 4 })),
    '-----ab---|',
    '------(mn)|',
    {
      m: { events: 'a b', window: { start: 0 } },
      n: { events: 'a b', window: { start: 4 } },
    },
  )
})

test('refuses bad arguments', () => {
  refuses(() => detect(pair, consume(['c' as never])), 'consume: an operand is "c"', '"a", "b"')
  refuses(() => detect(pair, consume('all' as never)), '"all"', '"everything"')
  refuses(() => detect(pair, consume({ uses: 0 })), 'uses is 0', '1 or more')
  refuses(() => detect(pair, consume({ use: 2 } as never)), '"use"', '"uses"')
})
