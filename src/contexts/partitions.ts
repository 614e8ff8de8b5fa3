import { Deadlines, type Timer } from '../engine/deadlines.js'
import type { Description } from '../engine/description.js'
import type { Span } from '../engine/duration.js'
import { type Handler, reject, show } from '../engine/errors.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import { fits, isOfType, type Test } from '../engine/operand.js'
import type { Scope } from '../engine/trace.js'
import { identify } from './key.js'

export interface PartitionsOptions {
  readonly keyOf: (event: unknown) => unknown
  readonly keys: readonly unknown[]
  readonly broadcast: Test | undefined
  readonly expireAfter: Span
  readonly onInvalid: Handler<unknown> | undefined
}

interface State extends Scope {
  readonly partitions: Map<unknown, Partition>
  /** How many of them are held; the others are spares. */
  held: number
}

interface Partition extends Scope {
  readonly parent: State
  key: unknown
  /** What `partitions` holds it under. */
  readonly id: unknown
  /** Undefined once the key is forgotten. */
  inner: Scope | undefined
  /** The instance of a forgotten key, if it can be used again. */
  idle: Scope | undefined
  /** Orders the keys by when they came to be held. */
  order: number
  /** Whether it is in the list of spares. */
  listed: boolean
  /** Only with `expireAfter`. The timer lags; `order` is its place among ties if set at `seenAt`. */
  expiry: { seenAt: number; order: number; timer: Timer | undefined } | undefined
}

/**
 * Deleting from a Map and adding again costs more than most patterns do, so a forgotten key leaves
 * its empty record behind for a while. There are at most this many, plus one for each key held.
 */
const SPARES = 4096

/** The machine of `partitionBy`: one instance of `rule` for each key that is not idle. */
export function partitions(
  site: Site,
  rule: Description,
  options: PartitionsOptions,
): Machine<State> {
  const { run, out, budget } = site
  const { keyOf, keys, broadcast, expireAfter } = options
  const expires = expireAfter.ms < Infinity
  // An expected key must hear broadcasts even while it is idle.
  const listening = new Set(broadcast === undefined ? [] : keys.map(identify))
  const outlet: Outlet<Partition> = {
    emit(partition, value, stamp): void {
      // A match that comes out of a plain operator may have a key already, and its type says so.
      if (stamp.key === undefined || stamp !== value) stamp.key = partition.key
      out.emit(partition.parent.parent, value, stamp)
    },
    settle(partition): void {
      if (partition.inner && isIdle(partition, partition.inner)) forget(partition)
      out.settle(partition.parent.parent)
    },
  }
  const inner = rule.compile({ ...site, out: outlet })
  const expiries = new Deadlines<State, Partition>(site, 'upkeep', (state, at, partition) => {
    const { seenAt, order, timer } = partition.expiry!
    if (timer!.order === order) {
      inner.close(partition.inner!, 'discard', at)
      forget(partition)
    } else watch(state, partition, seenAt, order)
  })

  // An event that the rule ignores still keeps its key from expiring.
  const types = expires ? undefined : inner.types
  const spares: Partition[] = []
  if (!run.compiled) run.caches.push(dropSpares)

  function watch(state: State, partition: Partition, seenAt: number, order = run.order++): void {
    const { ms, inclusive } = expireAfter
    const timer = expiries.set(state, seenAt + ms, inclusive, partition, order)
    partition.expiry = { seenAt, order, timer }
  }

  function isIdle({ id }: Partition, instance: Scope): boolean {
    return inner.isIdle(instance) && (listening.size === 0 || !listening.has(id))
  }

  function record(parent: State, key: unknown, id: unknown): Partition {
    return {
      parent,
      key,
      id,
      inner: undefined,
      idle: undefined,
      order: 0,
      listed: false,
      expiry: undefined,
    }
  }

  function keep(partition: Partition, instance: Scope, event: unknown, time: number): void {
    if (isIdle(partition, instance)) return
    if (!budget.add('keys', event)) return inner.close(instance, 'discard', time)
    const state = partition.parent
    partition.inner = instance
    partition.idle = undefined
    partition.order = run.order++
    state.held++
    if (!partition.listed) state.partitions.set(partition.id, partition)
    if (expires) watch(state, partition, time)
  }

  function forget(partition: Partition): void {
    if (!partition.inner) return
    if (inner.reusable) partition.idle = partition.inner
    partition.inner = undefined
    partition.parent.held--
    if (expires) expiries.cancel(partition.expiry?.timer)
    if (!partition.listed) spares.push(partition)
    partition.listed = true
    if (--budget.keys === 0 || spares.length > SPARES + budget.keys) dropSpares()
  }

  function dropSpares(): void {
    for (let partition; (partition = spares.pop());) {
      partition.listed = false
      if (!partition.inner) partition.parent.partitions.delete(partition.id)
    }
  }

  function heldIn(state: State): Partition[] {
    return [...state.partitions.values()]
      .filter((one) => one.inner)
      .sort((a, b) => a.order - b.order)
  }

  function deliver(partition: Partition, instance: Scope, event: unknown, time: number): void {
    inner.onEvent(instance, event, time)
    if (isIdle(partition, instance)) forget(partition)
  }

  function invalid(state: State, key: unknown, event: unknown): void {
    const message = `partitionBy: the key is ${show(key)}. Return a primitive, a Date or an array of those, or pass onInvalid.`
    site.trace?.(state, { kind: 'invalid', event, message })
    reject(options.onInvalid, 'invalid', message, event)
  }

  return {
    reportsWhenEmpty: keys.length > 0 && inner.reportsWhenEmpty,
    create(parent, time): State {
      const state: State = { parent, partitions: new Map(), held: 0 }
      for (const key of keys) {
        const partition = record(state, key, identify(key))
        if (state.partitions.has(partition.id)) continue
        keep(partition, inner.create(partition, time), key, time)
      }
      return state
    },
    onEvent(state, event, time): void {
      if (broadcast !== undefined && fits(broadcast, event)) {
        for (const partition of heldIn(state)) deliver(partition, partition.inner!, event, time)
        return
      }
      const key = keyOf(event)
      const id = identify(key)
      if (id === undefined) return invalid(state, key, event)
      if (types && !isOfType(types, event)) return
      const partition = state.partitions.get(id) ?? record(state, key, id)
      if (partition.inner) {
        deliver(partition, partition.inner, event, time)
        if (expires) {
          partition.expiry!.seenAt = time
          partition.expiry!.order = run.order++
        }
      } else {
        partition.key = key
        const instance = partition.idle ?? inner.create(partition, time)
        inner.onEvent(instance, event, time)
        keep(partition, instance, event, time)
      }
    },
    close(state, reason, time): void {
      for (const partition of heldIn(state)) {
        inner.close(partition.inner!, reason, time)
        forget(partition)
      }
    },
    isIdle: (state) => state.held === 0,
  }
}
