import type { OperatorFunction } from 'rxjs'
import { definePattern, type Duration, type Match } from 'rxjs-cep'

export interface Reading {
  readonly sensor: string
  readonly status: 'on' | 'off'
}

export interface FlappingOptions {
  /** How many changes of status are too many. */
  readonly changes: number
  readonly within: Duration
}

interface State {
  status: Reading['status'] | undefined
  /** The changes of the last `within`, oldest first. */
  readonly recent: { readonly reading: Reading; readonly time: number }[]
  /** Numbers the changes, so that each has a deadline of its own. */
  count: number
  raised: boolean
}

interface Found {
  readonly events: { readonly changes: Reading[] }
  readonly start?: number
  readonly state: 'raised' | 'cleared'
}

export type Flap = Match<Found['events']> & Pick<Found, 'state'>

/**
 * Raises an alarm when the status changes too often, and clears it once it has stopped changing.
 *
 *     source  -n-f-n-f------------
 *     3 changes within 10 ms
 *     output  -------r---------c--
 *
 * A change exactly `within` old no longer counts. Holds the changes of the last `within`.
 */
export function flapping(options: FlappingOptions): OperatorFunction<Reading, Flap> {
  return definePattern<Reading, State, Found>({
    name: 'flapping',
    options,
    initial: () => ({ status: undefined, recent: [], count: 0, raised: false }),
    onEvent(state, reading, { time, hold, setDeadline, emit }): void {
      const isChange = state.status !== undefined && state.status !== reading.status
      state.status = reading.status
      if (!isChange || !hold(reading)) return
      state.recent.push({ reading, time })
      setDeadline(options.within, state.count++)
      if (state.raised || state.recent.length < options.changes) return
      state.raised = true
      const changes = state.recent.map((change) => change.reading)
      emit({ events: { changes }, start: state.recent[0]!.time, state: 'raised' })
    },
    onDeadline(state, { release, emit }): void {
      state.recent.shift()
      release()
      if (!state.raised || state.recent.length > 0) return
      state.raised = false
      emit({ events: { changes: [] }, state: 'cleared' })
    },
  })
}
