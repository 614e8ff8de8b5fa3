import type { Description } from '../engine/description.js'
import { type Policy, wrapper } from '../engine/operator.js'
import { patternOf } from './plan.js'
import { type Firing, isDerived, witness } from './witness.js'

/** An event and what caused it. A raw event has no `rule`, no `time` and no causes. */
export interface Lineage {
  readonly event: unknown
  /** The rule that derived it: its name in a network, or else its pattern's. */
  readonly rule?: string
  readonly time?: number
  readonly causes: readonly Lineage[]
}

/** Weak, so an entry lasts only as long as its derived event. */
const lineages = /* @__PURE__ */ new WeakMap<object, Lineage>()

function follow(rule: Description, name: string | undefined): Description {
  const pattern = patternOf(rule)
  return {
    ...rule,
    compile(site) {
      site.run.tables.set('lineage', lineages)
      const followers = { ...site.followers, lineage: follow }
      return witness(
        { ...site, followers },
        rule,
        (firing: Firing & { by?: string }, event, stamp) => {
          firing.by = name ?? firing.by ?? pattern
          if (isDerived(event, firing)) {
            const causes = firing.causes.map(lineageOf)
            lineages.set(event, { event, rule: firing.by, time: stamp.time, causes })
          }
          return true
        },
      )
    },
  }
}

/**
 * Records what caused each derived event, for `lineageOf` and `caused`.
 *
 *     detect(network(…), lineage(), eventTime((e) => e.at))
 *
 * It covers the whole rule, chain or network wherever it stands, and changes no event. A derived
 * event keeps its causes alive, and nothing is kept once it is unreachable. Checkpoints save the
 * lineage of the events that they hold.
 */
export function lineage<E>(): Policy<E> {
  return wrapper('lineage', undefined, (inner) => ({
    followers: { ...inner.followers, lineage: follow },
    compile: (site) => follow(inner, undefined).compile(site),
  }))
}

/** The tree of rules and raw events behind an event. One that `lineage()` never saw derived is raw. */
export function lineageOf(event: unknown): Lineage {
  return lineages.get(event as object) ?? { event, causes: [] }
}

/** Whether `cause` is in the lineage of `effect`, at any depth. No event causes itself. */
export function caused(cause: unknown, effect: unknown): boolean {
  // A Set visits what is added during the loop, and a shared cause only once.
  const reached = new Set(lineageOf(effect).causes)
  for (const { event, causes } of reached) {
    if (event === cause) return true
    for (const next of causes) reached.add(next)
  }
  return false
}
