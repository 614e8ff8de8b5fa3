import { carriedTime } from '../statistics/time-weighted.js'
import type { SlidingWindow, Windowed } from '../statistics/window.js'

/**
 * Makes a function that gives a window's results as one text. An edit inside a `value` function shows
 * in no option, so a load compares this with the saved text. A result that is an object is left out,
 * as it may not be savable.
 */
export function figuresIn(window: SlidingWindow): (state: Windowed) => string {
  const { layout } = window
  const byName = [...layout.columns].sort((a, b) => (a.name < b.name ? -1 : 1))
  return (state) => {
    // The load may come much later, so time-weighted results are taken just after the latest reading.
    const readAt =
      state.size > 0 ? window.timeAt(state, state.size - 1) : carriedTime(layout, state)
    return byName
      .map((column) => window.resultOf(state, column, readAt + 1))
      .map((result) => (Object(result) === result ? '' : String(result)))
      .join()
  }
}
