import type { OperatorFunction } from 'rxjs'
import { describeUnclocked, sealed, wrapper, type Wrapper } from '../engine/operator.js'
import { type Plan, traitsOf } from '../network/plan.js'
import { relay } from '../network/relay.js'

/**
 * Feeds a rule's outputs to the next rule, on the same clock.
 *
 *     detect(
 *       absence({ after: 'ordered', missing: 'delivered', within: '40m' }),
 *       partitionBy((e) => e.orderId),
 *       andThen(threshold({ aggregate: 'count', over: '1h', atLeast: 5 })),
 *       eventTime((e) => e.at),
 *     )
 *
 * An output reaches `next` at its `time`: after that instant's deadlines of `next`, and before any
 * later ones. Contexts before `andThen` cover only the first rule, and those after it cover both.
 * Either rule may be a plain RxJS operator. At a close, what the first rule deferred is handed on
 * before `next` closes. Holds only outputs that `occursAt` has put in the future.
 */
export function andThen<E, A, B>(next: OperatorFunction<A, B>): Wrapper<E, A, B> {
  const second = describeUnclocked(next, 'andThen')
  sealed(second)
  return wrapper('andThen', undefined, (first) => {
    const plan: Plan = [
      { name: undefined, rule: first, readsSource: true, inputs: [], isOutput: false },
      { name: undefined, rule: second, readsSource: false, inputs: [0], isOutput: true },
    ]
    return {
      ...sealed(first),
      ...traitsOf(plan),
      context: first.context ?? 'andThen',
      keyed: second.keyed ?? false,
      // The first rule's limits also cover the contexts around the chain, but not the next rule.
      compile: (site) =>
        relay({ ...site, settings: {} }, plan, (scope, value, stamp) =>
          site.out.emit(scope, value, stamp),
        ),
    }
  })
}
