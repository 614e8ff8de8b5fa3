import type { Observable } from 'rxjs'
import type { Clock, Wall } from './clock.js'
import type { Machine, Settings, Site } from './machine.js'
import type { Run } from './run.js'

/** What an operator of this library is, apart from any run of it. Higher-order operators wrap it. */
export interface Description {
  /** The outermost operator's name, its options as given, and what it wraps: the rule's structure. */
  readonly name: string
  readonly options: unknown
  readonly inner: readonly Description[]
  compile(site: Site): Machine
  readonly settings: Settings
  /** Called with each run before it is compiled, to trace or watch it. */
  readonly attachments: readonly ((run: Run) => void)[]

  /** Which of `select`, `consume` and `deferred` can still reach the pattern. */
  readonly policies?: readonly string[] | undefined
  /** Refuses settings that the pattern can't follow. Once `final`, no more will come. */
  readonly check?: ((settings: Settings, final: boolean) => void) | undefined
  /** The name of the first context applied, after which policies come too late. */
  readonly context?: string | undefined
  /** Whether its matches already have a `key`. */
  readonly keyed?: boolean
  /** Whether its events go to a window. */
  readonly windowed?: boolean
  /** Whether it contains a plain RxJS operator, whose state can't be saved. */
  readonly hosted?: boolean
  /** Whether its outputs may begin before the next rule gets them, so that it needs `startOf`. */
  readonly intervals?: boolean | undefined
  /** What the rules that feed it must record for it. */
  readonly followers?: Followers | undefined
  /** How many rules deep it is. */
  readonly stages: number
  /** Set by `eventTime`; otherwise the clock is processing time. */
  readonly clock?: (run: Run, wall: Wall) => Clock
  /** Set by `checkpoint`, which starts the rule's sessions itself. */
  readonly drive?: (rule: Description, source: Observable<unknown>) => Observable<unknown>
}

/** By purpose, what rewrites each rule of a network or chain so that its outputs are recorded. */
export type Followers = Readonly<
  Record<string, (rule: Description, name: string | undefined) => Description>
>

/** The rule as its followers rewrite it. */
export function followed(
  rule: Description,
  followers = rule.followers,
  name?: string,
): Description {
  return Object.values(followers ?? {}).reduce((inner, follow) => follow(inner, name), rule)
}

/** The description of a pattern, before any policy or context. */
export function describePattern(
  name: string,
  options: unknown,
  compile: (site: Site) => Machine,
  traits?: Partial<Description>,
): Description {
  return { name, options, inner: [], compile, settings: {}, attachments: [], stages: 1, ...traits }
}
