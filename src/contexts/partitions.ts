import { Deadlines, type Timer } from '../engine/deadlines.js'
import type { Description } from '../engine/description.js'
import type { Span } from '../engine/duration.js'
import { type Handler, reject, show } from '../engine/errors.js'
import type { Machine, Outlet, Site } from '../engine/machine.js'
import { fits, type Test } from '../engine/operand.js'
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
}

interface Partition extends Scope {
  readonly parent: State
  readonly key: unknown
  /** What `partitions` holds it under. */
  readonly id: unknown
  inner: Scope
  /** Only with `expireAfter`. */
  expiry?: { seenAt: number; timer: Timer | undefined }
}

/** The machine of `partitionBy`: one instance of `rule` for each key that is not idle. */
export function partitions(
  site: Site,
  rule: Description,
  options: PartitionsOptions,
): Machine<State> {
  const { out, budget } = site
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
      if (isIdle(partition)) forget(partition)
      out.settle(partition.parent.parent)
    },
  }
  const inner = rule.compile({ ...site, out: outlet })
  const expiries = new Deadlines<State, Partition>(site, 'upkeep', (state, at, partition) => {
    const expiry = partition.expiry!
    if (at >= expiry.seenAt + expireAfter.ms) {
      inner.close(partition.inner, 'discard', at)
      forget(partition)
    } else watch(state, partition, expiry.seenAt)
  })

  function watch(state: State, partition: Partition, seenAt: number): void {
    const timer = expiries.set(state, seenAt + expireAfter.ms, expireAfter.inclusive, partition)
    partition.expiry = { seenAt, timer }
  }

  function isIdle(partition: Partition): boolean {
    return inner.isIdle(partition.inner) && (listening.size === 0 || !listening.has(partition.id))
  }

  function open(state: State, key: unknown, id: unknown, time: number): Partition {
    const partition: Partition = { parent: state, key, id, inner: state }
    partition.inner = inner.create(partition, time)
    return partition
  }

  function keep(partition: Partition, event: unknown, time: number): void {
    if (isIdle(partition)) return
    if (!budget.add('keys', event)) return inner.close(partition.inner, 'discard', time)
    partition.parent.partitions.set(partition.id, partition)
    if (expires) watch(partition.parent, partition, time)
  }

  function forget(partition: Partition): void {
    const held = partition.parent.partitions
    // Its key may have gone to a newer partition.
    if (held.get(partition.id) !== partition) return
    held.delete(partition.id)
    budget.keys--
    if (expires) expiries.cancel(partition.expiry?.timer)
  }

  function deliver(partition: Partition, event: unknown, time: number): void {
    inner.onEvent(partition.inner, event, time)
    if (isIdle(partition)) forget(partition)
  }

  function invalid(state: State, key: unknown, event: unknown): void {
    const message = `partitionBy: the key is ${show(key)}. Return a primitive, a Date or an array of those, or pass onInvalid.`
    site.trace?.(state, { kind: 'invalid', event, message })
    reject(options.onInvalid, 'invalid', message, event)
  }

  return {
    reportsWhenEmpty: keys.length > 0 && inner.reportsWhenEmpty,
    create(parent, time): State {
      const state: State = { parent, partitions: new Map() }
      for (const key of keys) {
        const id = identify(key)
        if (!state.partitions.has(id)) keep(open(state, key, id, time), key, time)
      }
      return state
    },
    onEvent(state, event, time): void {
      if (broadcast !== undefined && fits(broadcast, event)) {
        for (const partition of state.partitions.values()) deliver(partition, event, time)
        return
      }
      const key = keyOf(event)
      const id = identify(key)
      const known = state.partitions.get(id)
      if (known) {
        if (expires) known.expiry!.seenAt = time
        deliver(known, event, time)
      } else if (id === undefined) invalid(state, key, event)
      else {
        const partition = open(state, key, id, time)
        inner.onEvent(partition.inner, event, time)
        keep(partition, event, time)
      }
    },
    close(state, reason, time): void {
      for (const partition of state.partitions.values()) {
        inner.close(partition.inner, reason, time)
        forget(partition)
      }
    },
    isIdle: (state) => state.partitions.size === 0,
  }
}
