import type { Observable, OperatorFunction } from 'rxjs'
import type { LifecycleAlarm, Match } from 'rxjs-cep'
import type { ListeningClock } from './listening-clock.js'
import type { Memory } from './memory.js'

/** More keys than this are reported and left out, so that no feed can fill the tab's memory. */
export const MOST_KEYS = 1000

export interface Timed {
  readonly time: number
  /** In a live feed, the time on its listening clock, which the rules then go by. */
  readonly listened?: number
}

/** What the monitor needs to know of any event. */
export interface Point extends Timed {
  readonly value: number
  /** Who reported it: a sensor, or a seismic network. */
  readonly key: string
  readonly label: string
}

/** A live feed also sends these, so that deadlines pass between its readings. */
export interface Tick extends Timed {
  readonly isTick: true
}

export const isTick = (event: Point | Tick): event is Tick => 'isTick' in event
export const isPoint = (event: Point | Tick): event is Point => !isTick(event)

/** A match of any rule. Only the alarms of a lifecycle have a `state`. */
export type Finding = Match & {
  readonly key?: string
  readonly state?: LifecycleAlarm['state']
  readonly due?: number | undefined
}

/** A number in a rule that the user can change. */
export interface Limit {
  readonly label: string
  readonly initial: number
  readonly min?: number
  /** The reach of its slider. A number beyond that can be typed. */
  readonly slider: { readonly min: number; readonly max: number; readonly step: number }
  /** Whether it is a value on the chart's axis, to be drawn as a line. */
  readonly isLevel?: boolean
}

/** An alarm so far, or to its end. */
export interface Episode {
  readonly length: number
  readonly highest: number | undefined
  readonly isOver: boolean
}

export interface Rule<E = Point | Tick, M extends Finding = Finding> {
  readonly name: string
  readonly pattern: string
  /** The rule in words, with its limits in their places. */
  readonly wording: readonly (string | Limit)[]
  /** Whether its alarms stand until they clear. */
  readonly clears?: boolean
  /** Takes the limits in the order of the wording. */
  build(...limits: number[]): OperatorFunction<E, M>
  summarise(match: M, episode: Episode): string
}

/** A source of events, with the rules that watch it. */
export interface Feed<E extends Point | Tick = Point | Tick> {
  readonly title: string
  /** What its keys are, such as "Sensor". */
  readonly keyName: string
  readonly drawAs: 'dots' | 'lines'
  /** How much time the charts show while it runs, in ms. */
  readonly span: number
  readonly events: Observable<E>
  readonly rules: readonly Rule<E>[]
  /** The longest gap that a line is drawn across, given the limits of each rule. */
  readonly longestGap?: (limits: readonly (readonly number[])[]) => number
  /** The times of a recording. */
  readonly period?: Period
  /** A live feed's clock, and where it keeps what must survive a reload. */
  readonly live?: { readonly clock: ListeningClock; readonly memory: Memory }
}

export interface Period {
  readonly from: number
  readonly to: number
}

/** Checks a rule against its own kind of match, before it joins a list of other kinds. */
export function rule<E, M extends Finding>(definition: Rule<E, M>): Rule<E> {
  return definition
}

/** Checks a feed's rules against its own kind of event, which is all that they will be given. */
export function feed<E extends Point | Tick>(definition: Feed<E>): Feed {
  return definition as unknown as Feed
}

export function limitsOf({ wording }: Pick<Rule, 'wording'>): Limit[] {
  return wording.filter((part) => typeof part !== 'string')
}
