import { type Span, type TimeLimit, toSpan } from '../../engine/duration.js'
import { show } from '../../engine/errors.js'

/**
 * Makes a parser for waits that are worked out as events come. A negative one is due at once.
 * It remembers the last text, which is usually the next.
 */
export function waitParser(option: string): (limit: TimeLimit) => Span {
  let text: string | undefined
  let span: Span
  return (limit) => {
    if (typeof limit === 'number' && !Number.isNaN(limit)) {
      return { ms: Math.max(limit, 0), inclusive: false }
    }
    if (typeof limit !== 'string') return toSpan(limit, option)
    if (limit !== text) span = toSpan(limit, option)
    text = limit
    return span
  }
}

/** A parsed wait, which may be a function of the event that starts it. */
export interface Waits {
  /** Set unless it is a function. */
  readonly fixed: Span | undefined
  /** The wait that an event starts or, if the function gave no time limit, what is wrong. */
  readonly of: (event: unknown) => Span | string
}

export function toWaits(given: TimeLimit | ((event: never) => TimeLimit), option: string): Waits {
  if (typeof given !== 'function') {
    const fixed = toSpan(given, option)
    return { fixed, of: () => fixed }
  }
  const toWait = waitParser(option)
  return {
    fixed: undefined,
    of(event): Span | string {
      const limit = given(event as never)
      try {
        return toWait(limit)
      } catch {
        return `${option} gave ${show(limit)}. Return milliseconds or a duration such as '5s'`
      }
    },
  }
}
