/** Reads the text of a row pattern into a tree, and refuses one that is wrong or too large. */
import { refuse, show } from '../engine/errors.js'

/** `size` is how many names the part has once its counts and permutations are written out. */
export type Tree = { readonly size: number } & (
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'sequence' | 'choice' | 'permute'; readonly parts: readonly Tree[] }
  | ({ readonly kind: 'repeat'; readonly body: Tree; readonly greedy: boolean } & Count)
)

interface Count {
  readonly min: number
  readonly max: number
}

export interface RowPattern {
  readonly tree: Tree
  /** Each name once, in order of first appearance. */
  readonly names: readonly string[]
}

const MAX_LENGTH = 10_000
const MAX_SIZE = 10_000
const MAX_DEPTH = 100

/** A name, a number, or any one character that is not white space. */
const TOKEN = /([\p{L}_][\p{L}\p{M}\p{N}_]*)|\d+|[^ \t\r\n]/gu

interface Token {
  /** Empty at the end of the pattern. */
  readonly text: string
  readonly index: number
  readonly isName: boolean
}

export function parse(pattern: string): RowPattern {
  if (typeof pattern !== 'string') {
    refuse(`matchRecognize: pattern is ${show(pattern)}. Write a string such as 'a b+ c'.`)
  }
  if (pattern.length > MAX_LENGTH) {
    refuse(`matchRecognize: pattern has more than ${MAX_LENGTH} characters. Shorten it.`)
  }
  const parser = new Parser(pattern)
  return { tree: parser.whole(), names: [...parser.names] }
}

/** How many copies of its body a repetition is written out to. An endless one loops on the last. */
export function copiesOf({ min, max }: Count): number {
  return max === Infinity ? Math.max(min, 1) : max
}

/** The tree as text that is the same for every way of spacing it or of spelling a count. */
export function spell(tree: Tree): string {
  if (tree.kind === 'name') return tree.name
  if (tree.kind === 'repeat') {
    const { body, min, max, greedy } = tree
    return `${spellInside(body)}{${min},${max === Infinity ? '' : max}}${greedy ? '' : '?'}`
  }
  if (tree.kind === 'permute') return `permute(${tree.parts.map(spell).join(', ')})`
  if (tree.kind === 'choice') return tree.parts.map(spell).join(' | ')
  return tree.parts.map((part) => (part.kind === 'choice' ? spellInside : spell)(part)).join(' ')
}

function spellInside(tree: Tree): string {
  return tree.kind === 'name' || tree.kind === 'permute' ? spell(tree) : `(${spell(tree)})`
}

class Parser {
  readonly names: Set<string> = new Set()
  readonly #pattern: string
  readonly #tokens: Token[]
  #position = 0
  #depth = 0

  constructor(pattern: string) {
    this.#pattern = pattern
    this.#tokens = Array.from(pattern.matchAll(TOKEN), (found) => ({
      text: found[0],
      index: found.index,
      isName: found[1] !== undefined,
    }))
    this.#tokens.push({ text: '', index: pattern.length, isName: false })
  }

  whole(): Tree {
    const tree = this.#choice()
    this.#expect('', 'a name, "(", "|" or the end')
    return tree
  }

  get #next(): Token {
    return this.#tokens[this.#position]!
  }

  #choice(): Tree {
    const first = this.#next
    const parts = [this.#sequence()]
    while (this.#take('|')) parts.push(this.#sequence())
    return this.#join('choice', parts, first)
  }

  #sequence(): Tree {
    const first = this.#next
    const parts = [this.#repeat()]
    while (this.#next.isName || this.#next.text === '(') parts.push(this.#repeat())
    return this.#join('sequence', parts, first)
  }

  #repeat(): Tree {
    const body = this.#primary()
    const first = this.#next
    const count = this.#count()
    if (!count) return body
    const greedy = !this.#take('?')
    if (/[*+?{]/.test(this.#next.text)) {
      this.#refuse(this.#next, 'has a second quantifier', 'Put the first in parentheses.')
    }
    const size = body.size * copiesOf(count)
    return this.#limited({ kind: 'repeat', body, ...count, greedy, size }, first)
  }

  #count(): Count | undefined {
    const first = this.#next
    if (this.#take('*')) return { min: 0, max: Infinity }
    if (this.#take('+')) return { min: 1, max: Infinity }
    if (this.#take('?')) return { min: 0, max: 1 }
    if (!this.#take('{')) return undefined
    const least = this.#number()
    const most = this.#take(',') ? this.#number() : (least ?? this.#unexpected('a number'))
    this.#expect('}', '"}"')
    const [min, max] = [least ?? 0, most ?? Infinity]
    if (max === 0 || max < min) {
      const remedy = 'Make its upper bound at least 1, and at least the lower bound.'
      this.#refuse(first, 'has an impossible count', remedy)
    }
    return { min, max }
  }

  #number(): number | undefined {
    const { text } = this.#next
    if (!/^\d/.test(text)) return undefined
    this.#position++
    // Hundreds of digits would be read as Infinity, which means that there is no bound.
    return Math.min(Number(text), Number.MAX_SAFE_INTEGER)
  }

  #primary(): Tree {
    const first = this.#next
    if (first.text === '(') return this.#parenthesized(false)[0]!
    if (!first.isName) this.#unexpected('a name or "("')
    this.#position++
    if (first.text.toLowerCase() === 'permute') {
      return this.#join('permute', this.#parenthesized(true), first)
    }
    if (first.text === '__proto__') this.#refuse(first, 'has the name __proto__', 'Choose another.')
    this.names.add(first.text)
    return { kind: 'name', name: first.text, size: 1 }
  }

  #parenthesized(isList: boolean): Tree[] {
    if (++this.#depth > MAX_DEPTH) {
      this.#refuse(this.#next, `is nested more than ${MAX_DEPTH} deep`, 'Flatten it.')
    }
    this.#expect('(', '"(" after permute')
    const parts = [this.#choice()]
    while (isList && this.#take(',')) parts.push(this.#choice())
    this.#expect(')', isList ? '"," or ")"' : '")"')
    this.#depth--
    return parts
  }

  #join(kind: 'sequence' | 'choice' | 'permute', parts: Tree[], first: Token): Tree {
    if (parts.length === 1) return parts[0]!
    const sum = parts.reduce((total, part) => total + part.size, 0)
    const orders = kind === 'permute' ? parts.reduce((total, _, index) => total * ++index, 1) : 1
    return this.#limited({ kind, parts, size: sum * orders }, first)
  }

  #limited(tree: Tree, first: Token): Tree {
    if (tree.size <= MAX_SIZE) return tree
    return this.#refuse(
      first,
      'is too large',
      `With its counts and permutations written out, it may have ${MAX_SIZE} names.`,
    )
  }

  #take(text: string): boolean {
    if (this.#next.text !== text) return false
    this.#position++
    return true
  }

  #expect(text: string, wanted: string): void {
    if (!this.#take(text)) this.#unexpected(wanted)
  }

  #unexpected(wanted: string): never {
    const { text } = this.#next
    return this.#refuse(this.#next, text ? `has ${show(text)}` : 'ends', `Expected ${wanted}.`)
  }

  #refuse({ index }: Token, fault: string, remedy: string): never {
    const pattern = show(this.#pattern)
    return refuse(`matchRecognize: pattern ${pattern} ${fault} at position ${index + 1}. ${remedy}`)
  }
}
