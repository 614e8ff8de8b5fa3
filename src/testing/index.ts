export type { Expected } from './expectation.js'
export type { Marble } from './letters.js'
export { type MarbleHelpers, marbles } from './marbles.js'
export { type Arrivals, timeline, type TimelineOptions } from './timeline.js'
