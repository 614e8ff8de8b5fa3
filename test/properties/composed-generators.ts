/** Patterns with rules as operands, a leading `not`, and a trailing one with its own limit. */
import fc from 'fast-check'
import { type Element, isNegation, isRule, type Limit, type Rule } from '../oracle/rule.js'
import { int, limit, partition, rarely, rules } from './generators.js'

const shape = { lists: 3, groups: 1, elements: 3, odds: 5, windowSize: 12 }
const within = rarely(2, limit(9))

const contexts = fc.constantFrom<Rule['contexts']>(
  [],
  [],
  [],
  [partition],
  [{ kind: 'tumbling', size: 9, every: 9 }],
  [{ kind: 'sliding', size: 8, every: 5 }, partition],
  [partition, { kind: 'count', size: 7 }],
)

const forbidden = fc.constantFrom('c', 'c', 'a')

const not = (own: fc.Arbitrary<Limit | undefined>, ...kinds: Element['kind'][]) =>
  fc
    .tuple(fc.constantFrom(...kinds), forbidden, own)
    .map(([kind, x, length]): Element => ({ kind, operands: { x }, within: length }))

const someOf = (element: fc.Arbitrary<Element>, odds: number) =>
  rarely(odds, fc.array(element, { minLength: 1, maxLength: 2 }))

/** Puts `not`s before and after the steps, one time in `odds` each. */
function negated(base: fc.Arbitrary<Rule>, odds: number, waits: fc.Arbitrary<Limit>) {
  const leading = someOf(not(rarely(2, limit(4)), 'not'), odds)
  const trailing = someOf(not(waits, 'not', 'not', 'notNext'), odds)
  return fc.tuple(base, leading, trailing).map(([rule, before = [], after]): Rule => {
    const steps = rule.elements.findLastIndex((element) => !isNegation(element)) + 1
    // Ties between these limits and those that cause timeouts are left open.
    const apart = (one: Element): Element =>
      rule.emit ? { ...one, within: (typeof one.within === 'number' ? one.within : 0) + 0.5 } : one
    return {
      ...rule,
      elements: [
        ...before.map((one) => ({ ...one, within: one.within ?? (rule.within ? undefined : 2) })),
        ...(after ? [...rule.elements.slice(0, steps), ...after.map(apart)] : rule.elements),
      ],
    }
  })
}

const exclusive = (length: Limit | undefined) =>
  typeof length === 'object' ? length.inclusive + 1 : length === 0 ? 1 : length

/** A rule fit to be an operand. Whether matches at an inclusive deadline share a round is left open. */
function asOperand(rule: Rule): Rule {
  const atDeadlines = !!rule.emit || isNegation(rule.elements.at(-1)!)
  const mend = atDeadlines ? exclusive : (length: Limit | undefined) => length
  return {
    ...rule,
    deferred: undefined,
    contexts: [],
    within: mend(rule.within),
    elements: rule.elements.map((one) => ({
      ...one,
      within: mend(one.within),
      innerWithin: mend(one.innerWithin),
    })),
  }
}

/** When a gap ends the wait for a rule depends on what its run holds, which the oracle doesn't know. */
function withOpenGaps(rule: Rule): Rule {
  const hasRule = (element: Element) => Object.values(element.operands).some(isRule)
  const [first, last] = [
    rule.elements.findIndex((one) => !isNegation(one)),
    rule.elements.findLastIndex(hasRule),
  ]
  const elements = rule.elements
    .filter((one, index) => !isNegation(one) || index < first || index > last)
    .map((one): Element => {
      if (!hasRule(one)) return one
      return { ...one, gap: 'any', ...(one.kind === 'many' && { inner: 'any', until: undefined }) }
    })
  return { ...rule, elements }
}

/** Replaces some operands with rules. */
function nesting(outer: fc.Arbitrary<Rule>, inner: fc.Arbitrary<Rule>): fc.Arbitrary<Rule> {
  const operands = fc.array(inner.map(asOperand), { minLength: 1, maxLength: 2 })
  return fc.tuple(outer, operands, int(0, 5), int(1, 3)).map(([rule, given, at, apart]) => {
    const names = rule.elements.flatMap((one) => (isNegation(one) ? [] : Object.keys(one.operands)))
    const chosen = new Map(given.map((one, n) => [names[(at + n * apart) % names.length], one]))
    const elements = rule.elements.map((one) => ({
      ...one,
      operands: Object.fromEntries(
        Object.entries(one.operands).map(([name, operand]) => [name, chosen.get(name) ?? operand]),
      ),
    }))
    return rule.emit ? withOpenGaps({ ...rule, elements }) : { ...rule, elements }
  })
}

const outer = rules({ ...shape, within, contexts, longestList: 3 })
const small = { ...shape, lists: 1, elements: 2, odds: 8, within, longestList: 2 }
const inner = rules({ ...small, timeoutOdds: 12 })

/** Matches that only events cause. Those of deadlines at two depths need not share a round. */
const prompt = inner.map((rule): Rule => {
  const steps = rule.elements.findLastIndex((element) => !isNegation(element)) + 1
  return { ...rule, emit: undefined, elements: rule.elements.slice(0, steps) }
})

export const negatedRule = negated(rules({ ...shape, within }), 2, limit(5))

export const nestedRule = nesting(negated(outer, 6, limit(5)), negated(inner, 10, int(1, 3)))

export const deeplyNestedRule = nesting(rules({ ...small, contexts }), nesting(inner, prompt))
