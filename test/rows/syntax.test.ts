import fc from 'fast-check'
import { from } from 'rxjs'
import { CepError, matchRecognize } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { parse, spell } from '../../src/rows/syntax.js'
import { runs } from '../properties/generators.js'
import { write } from './backtracking.js'
import { shapes } from './generators.js'

function refusal(pattern: string): string | undefined {
  try {
    matchRecognize({ pattern })
    return undefined
  } catch (error) {
    expect(error).toBeInstanceOf(CepError)
    expect(error).toHaveProperty('code', 'config')
    return (error as CepError).message
  }
}

test.each([
  ['', 'ends at position 1. Expected a name or "("'],
  ['  ', 'ends at position 3'],
  ['a (b c', 'ends at position 7. Expected ")"'],
  ['a b) c', 'has ")" at position 4'],
  ['a | | b', 'has "|" at position 5'],
  ['a |', 'ends at position 4'],
  ['a ()', 'has ")" at position 4'],
  ['+a', 'has "+" at position 1'],
  ['a**', 'has a second quantifier at position 3'],
  ['a+?{2}', 'has a second quantifier at position 4'],
  ['a{}', 'has "}" at position 3. Expected a number'],
  ['a{2', 'ends at position 4. Expected "}"'],
  ['a{1.5}', 'has "." at position 4'],
  ['a{-1}', 'has "-" at position 3'],
  ['a b{3,2}', 'has an impossible count at position 4'],
  ['a{0}', 'has an impossible count at position 2'],
  ['a, b', 'has "," at position 2'],
  ['(a, b)', 'has "," at position 3'],
  ['1a', 'has "1" at position 1'],
  ['^a', 'has "^" at position 1'],
  ['a$', 'has "$" at position 2'],
  ['a-b', 'has "-" at position 2'],
  ['a 😀', 'has "😀" at position 3'],
  ['permute a', 'has "a" at position 9. Expected "(" after permute'],
  ['permute(a,)', 'has ")" at position 11'],
  ['permute(a b', 'ends at position 12. Expected "," or ")"'],
  ['a __proto__', 'has the name __proto__ at position 3'],
])('%j is refused with its position', (pattern, message) => {
  expect(refusal(pattern)).toContain(
    `matchRecognize: pattern ${JSON.stringify(pattern)} ${message}`,
  )
})

test.each([
  ['a count', 'a{10000}', 'a{10001}', 'is too large at position 2'],
  ['a lower bound', 'a{10000,}', 'a{1000000000000,}', 'is too large at position 2'],
  ['a bound beyond numbers', 'a{1,10000}', `a{1,${'9'.repeat(400)}}`, 'is too large at position 2'],
  ['nested counts', '(a{100}){100}', '((a{100}){100}){100}', 'is too large at position 16'],
  ['counts in a row', 'a{5000} b{5000}', 'a{5000} b{5000} c', 'is too large at position 1'],
  ['a permutation', 'permute(a,b,c,d,e,f)', 'permute(a,b,c,d,e,f,g)', 'it may have 10000 names'],
  ['a vast permutation', 'permute(a)', `permute(${'a,'.repeat(400)}a)`, 'is too large'],
  ['depth', `${'('.repeat(100)}a${')+'.repeat(100)}`, '('.repeat(9000), 'deep at position 101'],
  ['length', 'a '.repeat(5000), 'a '.repeat(5e6), 'more than 10000 characters'],
])('%s has a limit', (_, allowed, refused, message) => {
  expect(refusal(allowed)).toBeUndefined()
  expect(refusal(refused)).toContain(message)
})

test.each([
  ['a b|c d', '(a b) | (c d)'],
  ['a+b*c?', 'a{1,} b{0,} c{0,1}'],
  ['a{,2} b{,} c{2}', 'a{0,2} b* c{2,2}'],
  ['\n\ta { 1 , 2 } ?\r\n', 'a{1,2}?'],
  ['PERMUTE (a, b)', 'permute(a,b)'],
  ['permute(a)', '((a))'],
])('%j means the same as %j', (one, other) => {
  expect(parse(one)).toEqual(parse(other))
})

test('names are words in any script, and their case matters', () => {
  const { names } = parse('größe _x1 Up up 上 permuted up')
  expect(names).toEqual(['größe', '_x1', 'Up', 'up', '上', 'permuted'])
})

test('patterns that differ are spelt differently', () => {
  const patterns = [
    'a b | c',
    'a (b | c)',
    'a b+',
    '(a b)+',
    '(a b)+?',
    '((a b)+)?',
    'permute(a, b)',
  ]
  expect(new Set(patterns.map((one) => spell(parse(one).tree))).size).toBe(patterns.length)
})

const piece = fc.constantFrom(
  ...'a b permute( ( ) | , * + ? { } {2} {1, 0 7 99999 ^ é'.split(' '),
  ' ',
)
const damaged = fc
  .tuple(shapes(3).map(write), fc.nat(), fc.nat(2), fc.oneof(piece, fc.constant('')))
  .map(([text, at, cut, added]) => {
    const index = at % text.length
    return text.slice(0, index) + added + text.slice(index + cut)
  })

test('any text is either refused with a position inside it, or runs', () => {
  const texts = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: piece }), damaged)
  const counts = { refused: 0, ran: 0 }
  fc.assert(
    fc.property(texts, (pattern) => {
      const message = refusal(pattern)
      counts[message === undefined ? 'ran' : 'refused']++
      if (message !== undefined) {
        const position = Number(/at position (\d+)\./.exec(message)?.[1])
        expect(position).toBeGreaterThan(0)
        expect(position).toBeLessThanOrEqual(pattern.length + 1)
        return
      }
      let ending: unknown
      from([1, 2, 3])
        .pipe(matchRecognize({ pattern }))
        .subscribe({ complete: () => (ending = 'complete'), error: (error) => (ending = error) })
      expect(ending).toBe('complete')
    }),
    runs(2500),
  )
  expect(Math.min(counts.ran, counts.refused)).toBeGreaterThan(100)
})
