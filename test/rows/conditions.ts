/** The conditions of the conformance cases, which the properties draw from too. */
export type Condition =
  | ['atLeast' | 'atMost', number]
  | ['abovePrevious' | 'belowPrevious']
  | ['aboveLast' | 'atMostFirst', string]
  | ['fewerThan' | 'sumAtMost', string, number]

export interface Value {
  readonly v: number
}

export interface Context<E> {
  readonly previous: E | undefined
  readonly events: Readonly<Record<string, readonly E[]>>
}

export type Predicate<E = Value> = (event: E, context: Context<E>) => boolean

/** A comparison with a missing event is one with NaN, and so is false. */
const valueOf = (event: Value | undefined) => event?.v ?? NaN

function toPredicate(condition: Condition): Predicate {
  switch (condition[0]) {
    case 'atLeast':
      return (e) => e.v >= condition[1]
    case 'atMost':
      return (e) => e.v <= condition[1]
    case 'abovePrevious':
      return (e, { previous }) => e.v > valueOf(previous)
    case 'belowPrevious':
      return (e, { previous }) => e.v < valueOf(previous)
    case 'aboveLast':
      return (e, { events }) => e.v > valueOf(events[condition[1]]!.at(-1))
    case 'atMostFirst':
      return (e, { events }) => e.v <= valueOf(events[condition[1]]![0])
    case 'fewerThan':
      return (_, { events }) => events[condition[1]]!.length < condition[2]
    case 'sumAtMost':
      return (e, { events }) =>
        events[condition[1]]!.reduce((sum, { v }) => sum + v, e.v) <= condition[2]
  }
}

export function toDefine(conditions: Record<string, Condition>): Record<string, Predicate> {
  return Object.fromEntries(
    Object.entries(conditions).map(([name, condition]) => [name, toPredicate(condition)]),
  )
}
