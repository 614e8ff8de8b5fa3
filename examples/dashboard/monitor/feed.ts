import type { Observable, OperatorFunction } from 'rxjs'
import type { Alarm, Match } from 'rxjs-cep'
import type { Memory } from './memory.js'

/** What the monitor needs to know of any event. */
export interface Point {
  readonly time: number
  readonly value: number
  /** Who reported it: a sensor, or a seismic network. */
  readonly key: string
  readonly label: string
}

/** A match of any rule. Only those that can be cleared have a `state`. */
export type Finding = Match & { readonly key?: string; readonly state?: Alarm['state'] }

/** A number in a rule that the user can change. */
export interface Limit {
  readonly label: string
  readonly initial: number
  readonly min?: number
  /** Whether it is a value on the chart's axis, to be drawn as a line. */
  readonly isLevel?: boolean
}

export interface Rule<E = Point, M extends Finding = Finding> {
  readonly name: string
  readonly pattern: string
  /** The rule in words, with its limits in their places. */
  readonly wording: readonly (string | Limit)[]
  /** Takes the limits in the order of the wording. */
  build(...limits: number[]): OperatorFunction<E, M>
  summarise(match: M): string
}

/** A source of events, with the rules that watch it. */
export interface Feed<E extends Point = Point> {
  readonly title: string
  readonly drawAs: 'dots' | 'lines'
  /** How much time the charts show while it runs, in ms. */
  readonly span: number
  readonly events: Observable<E>
  readonly rules: readonly Rule<E>[]
  /** The times of a recording, which runs on event time. A live feed has none. */
  readonly period?: Period
  /** Where a live feed keeps what must survive a reload. */
  readonly memory?: Memory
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
export function feed<E extends Point>(definition: Feed<E>): Feed {
  return definition as unknown as Feed
}

export function limitsOf({ wording }: Pick<Rule, 'wording'>): Limit[] {
  return wording.filter((part) => typeof part !== 'string')
}

export function eventsOf({ events }: Finding): Point[] {
  const named = Object.values(events as Record<string, Point | Point[] | undefined>)
  return named.flat().filter((point) => point !== undefined)
}
