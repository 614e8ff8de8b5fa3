import { type Span, type TimeLimit, toSpan } from '../../engine/duration.js'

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
