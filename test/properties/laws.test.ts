import { describe } from 'vitest'
import type { Rule } from '../oracle/rule.js'
import { toOperator } from './engine.js'
import { anyRule, simpleRule } from './generators.js'
import { laws } from './laws.js'

const without = (rule: Rule, kind: string): Rule => ({
  ...rule,
  contexts: rule.contexts.filter((context) => context.kind !== kind),
})

describe.each([
  ['any rule', anyRule, 12, 400],
  ['steps with no condition', simpleRule, 60, 150],
])('%s', (_, any, longest, count) => {
  const unkeyed = any.map((rule) => without(rule, 'partition'))
  // An unfinished count window, and a deferred rule with no window, wait for completion.
  const bounded = unkeyed
    .map((rule) => without(rule, 'count'))
    .filter(({ contexts, within, deferred }) => contexts.length > 0 || (!!within && !deferred))
  laws({ any, unkeyed, bounded, build: toOperator }, longest, count)
})
