import { Observable, type OperatorFunction, type Subscriber } from 'rxjs'
import type { Description } from './description.js'
import { refuse } from './errors.js'
import { describeHosted, nesting, nestedMatches } from './hosted.js'
import type { Machine, Site } from './machine.js'
import type { Annotated } from './match.js'
import { toFunction } from './options.js'
import { Session } from './session.js'

/** A higher-order operator: it turns a rule that emits `A` into one that emits `B`. */
export type Wrapper<E, A, B> = (rule: OperatorFunction<E, A>) => OperatorFunction<E, B>

/** A rule on events that are at least `E`. The second member is what lets `detect` infer `E`. */
type Rule<Event, E, A> = OperatorFunction<Event, A> | OperatorFunction<E, A>

/** A higher-order operator that fits any rule and leaves its output type as it is. */
export type Policy<E> = <A, Event extends E = E>(
  rule: Rule<Event, E, A>,
) => OperatorFunction<Event, A>

/** A higher-order operator that fits any rule and adds `Field` to its matches. */
export type Context<E, Field> = <A, Event extends E = E>(
  rule: Rule<Event, E, A>,
) => OperatorFunction<Event, Annotated<A, Field>>

const descriptions = new WeakMap<object, Description>()

/** Turns a description into an operator that carries it. */
export function toOperator<E, A>(description: Description): OperatorFunction<E, A> {
  const operator: OperatorFunction<E, A> = (source) => {
    description.check?.(description.settings, true)
    if (description.drive) return description.drive(description, source) as Observable<A>
    return new Observable<A>((subscriber) => {
      const host = nesting.host
      if (host?.mount(description, source, subscriber as Subscriber<unknown>)) return
      new Session(description, subscriber, (value, stamp) => {
        if (host && value === stamp) nestedMatches.add(stamp)
        subscriber.next(value as A)
      }).listen(source)
    })
  }
  descriptions.set(operator, description)
  return operator
}

/** The description that an operator carries; a plain RxJS operator gets one that hosts it. */
export function describe(operator: unknown, user: string): Description {
  if (operator instanceof Observable) {
    refuse(`${user} takes a rule, not a stream. Put contexts and policies in detect(pattern, …).`)
  }
  const rule = toFunction(operator, `${user}: the rule`) as OperatorFunction<unknown, unknown>
  return descriptions.get(rule) ?? describeHosted(rule)
}

/** As `describe`, for an operator that must come inside the clock. */
export function describeUnclocked(operator: unknown, user: string): Description {
  const description = describe(operator, user)
  if (description.drive) refuse(`${user} comes after checkpoint. Move checkpoint to the end.`)
  if (description.clock) refuse(`${user} comes after eventTime. Move eventTime to the end.`)
  return description
}

/**
 * Makes a higher-order operator. `change` is given the description of the rule inside, may refuse
 * it, and returns what differs in the result.
 */
export function wrapper(
  name: string,
  options: unknown,
  change: (inner: Description) => Partial<Description>,
): <E, B>(rule: unknown) => OperatorFunction<E, B> {
  return (rule) => {
    const inner = describeUnclocked(rule, name)
    return toOperator({ ...inner, name, options, inner: [inner], ...change(inner) })
  }
}

/** The traits of a rule whose pattern no later policy can reach. */
export function sealed(inner: Description): Partial<Description> {
  inner.check?.(inner.settings, true)
  return { policies: undefined, check: undefined }
}

/** Makes a context. `compile` compiles `inner` itself, at a site with its own outlet. */
export function context<E, Field>(
  name: string,
  options: unknown,
  compile: (site: Site, inner: Description) => Machine,
  traits: (inner: Description) => Partial<Description>,
): Context<E, Field> {
  return wrapper(name, options, (inner) => ({
    ...sealed(inner),
    context: inner.context ?? name,
    compile: (site) => compile(site, inner),
    ...traits(inner),
  }))
}
