import { DevalueError, parse, stringify } from 'devalue'
import type { Clock, Wall } from '../engine/clock.js'
import { Deadlines, type Timer } from '../engine/deadlines.js'
import { CepError, show } from '../engine/errors.js'
import type { Run } from '../engine/run.js'
import type { Scope } from '../engine/trace.js'
import { unusable } from './format.js'
import type { MatchIds } from './match-ids.js'

/** Everything that changes while a rule runs. */
export interface Running {
  readonly run: Run
  readonly clock: Clock
  readonly wall: Wall
  readonly ids: MatchIds
}

interface Snapshot {
  readonly state: Scope | undefined
  readonly timers: readonly Timer[]
  readonly owners: number
  readonly order: number
  readonly now: number
  readonly time: number
  readonly budgets: readonly { events: number; keys: number; windows: number }[]
  readonly clock: unknown
  readonly wall: number
  readonly ids: MatchIds['state']
  readonly position: unknown
  /** The rows of `run.tables` for the events above. */
  readonly rows?: Set<[table: string, event: object, value: unknown]>
}

/** Writes down a run that is between steps, and the place in its source that it has reached. */
export function takeSnapshot({ run, clock, wall, ids }: Running, position: unknown): string {
  for (const empty of run.caches) empty()
  const snapshot: Snapshot = {
    // First, so that the walk goes down the tree of states, and is never deeper than the rule.
    state: run.state,
    timers: run.timers.items().filter((timer) => timer.state),
    owners: run.owners.length,
    order: run.order,
    now: run.now,
    time: run.time,
    budgets: run.budgets.map(({ events, keys, windows }) => ({ events, keys, windows })),
    clock: clock.state,
    wall: wall.now(),
    ids: ids.at(run.time),
    position,
    // Last, because the walk fills it. A Set also visits the rows that its own rows lead to.
    ...(run.tables.size > 0 && { rows: new Set() }),
  }
  const collect = (event: object): void =>
    run.tables.forEach((table, name) => {
      if (table.has(event)) snapshot.rows!.add([name, event, table.get(event)])
    })
  try {
    return stringify(snapshot, {
      ...(snapshot.rows && { Row: collect }),
      Owner: (value: unknown) => value instanceof Deadlines && [run.owners.indexOf(value)],
      // JSON.parse makes such objects, and devalue would refuse them.
      Entries: (value: unknown) => hasProtoField(value) && Object.entries(value),
    })
  } catch (cause) {
    throw unsavable(cause)
  }
}

/** Fills a run that has not begun, and returns the position. `place` names the store. */
export function restoreSnapshot(running: Running, text: string, place: string): unknown {
  const { run, clock, wall, ids } = running
  const snapshot = parse(text, {
    Owner: ([index]: [number]) => run.owners[index],
    Entries: (entries: [string, unknown][]) => Object.fromEntries(entries),
  }) as Snapshot
  if (snapshot.owners !== run.owners.length || snapshot.budgets.length !== run.budgets.length) {
    throw unusable(place, 'belongs to a rule with other parts', 'Run the rule that wrote it')
  }
  run.state = snapshot.state
  for (const timer of snapshot.timers) run.schedule(timer)
  run.order = snapshot.order
  run.now = snapshot.now
  run.time = snapshot.time
  run.budgets.forEach((budget, index) => Object.assign(budget, snapshot.budgets[index]))
  wall.reached = snapshot.wall
  clock.state = snapshot.clock
  ids.state = snapshot.ids
  for (const [name, event, value] of snapshot.rows ?? []) run.tables.get(name)?.set(event, value)
  return snapshot.position
}

function hasProtoField(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, '__proto__')
}

function unsavable(cause: unknown): CepError {
  if (!(cause instanceof DevalueError)) {
    const message = `The rule's state can't be saved (${String(cause)}). It is too large, or an event is nested too deeply. Map events to the fields that the rule needs.`
    return new CepError('storage', message, undefined, { cause })
  }
  const { value, path } = cause as DevalueError & { value: unknown }
  const name = typeof value === 'object' ? value?.constructor?.name : undefined
  const kind = !name
    ? `a ${typeof value}`
    : name === 'Object'
      ? `an object with a symbol key or a then method, ${show(value)},`
      : `an instance of ${name}`
  const message = `The rule holds ${kind} at …${path.slice(-60)}, which a checkpoint can't save. Map events to plain data (objects, arrays, Dates, Maps and Sets) before the rule.`
  return new CepError('storage', message, value, { cause })
}
