import type { Match } from '../../engine/match.js'
import { oneOf } from '../../engine/options.js'

/** A match that says a condition began to hold or, with `emit: 'changes'`, that it stopped. */
export interface Alarm<Events = unknown> extends Match<Events> {
  readonly state: 'raised' | 'cleared'
}

/** Which alarms are emitted: one as it is raised, also its clearing, or one for each event while it is raised. */
export type Emit = 'raised' | 'changes' | 'each'

export function toEmit(emit: Emit | undefined, operator: string): Emit {
  return oneOf<Emit>(emit ?? 'raised', `${operator}: emit`, ['raised', 'changes', 'each'])
}
