import type { Description } from '../engine/description.js'
import { refuse, show } from '../engine/errors.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import { fits, type Operand, type Test, toTest } from '../engine/operand.js'
import { type Context, context } from '../engine/operator.js'
import type { Scope } from '../engine/trace.js'

interface State extends Scope {
  /** In declared order. */
  readonly categories: Category[]
}

interface Category extends Scope {
  readonly parent: State
  readonly key: string
  inner: Scope
}

/**
 * Runs the rule separately for each named category, and adds `category` to its matches.
 *
 *     detect(
 *       silence({ for: '10m' }),
 *       categorize({ north: (e) => e.lat > 52, coast: (e) => e.lon < 4 }),
 *     )
 *
 * An event goes to every category that it fits, in declared order, and may fit none. Every
 * category exists from the start, so one that never has an event is noticed. It combines with
 * `partitionBy`, in either order. Holds one instance of the rule for each category.
 */
export function categorize<E, Name extends string>(
  categories: Readonly<Record<Name, Operand<E>>>,
): Context<E, { readonly category: Name }> {
  const isRecord = typeof categories === 'object' && !Array.isArray(categories)
  const names = Object.keys((isRecord && categories) || {}) as Name[]
  if (names.length === 0) {
    refuse(`categorize got ${show(categories)}. Name the categories: { north: (e) => e.lat > 52 }.`)
  }
  const tests = names.map((name) => toTest(categories[name], `categorize: ${name}`))
  return context(
    'categorize',
    categories,
    (site, rule) => compile(site, rule, names, tests),
    () => ({}),
  )
}

function compile(site: Site, rule: Description, names: string[], tests: Test[]): Machine<State> {
  const { out } = site
  const outlet: Outlet<Category> = {
    emit(category, value, stamp): void {
      stamp.category ??= category.key
      out.emit(category.parent.parent, value, stamp)
    },
    settle: (category) => out.settle(category.parent.parent),
  }
  const inner = rule.compile({ ...site, out: outlet })
  return {
    reportsWhenEmpty: inner.reportsWhenEmpty,
    create(parent, time): State {
      const state: State = { parent, categories: [] }
      for (const key of names) {
        const category: Category = { parent: state, key, inner: state }
        category.inner = inner.create(category, time)
        state.categories.push(category)
      }
      return state
    },
    onEvent(state, event, time): void {
      let isTaken = false
      for (let index = 0; index < tests.length; index++) {
        if (!fits(tests[index]!, event)) continue
        isTaken = true
        inner.onEvent(state.categories[index]!.inner, event, time)
      }
      if (!isTaken) site.trace?.(state, { kind: 'outside', event })
    },
    close(state, reason, time): void {
      for (const category of state.categories) inner.close(category.inner, reason, time)
    },
    isIdle: (state) => state.categories.every((category) => inner.isIdle(category.inner)),
  }
}
