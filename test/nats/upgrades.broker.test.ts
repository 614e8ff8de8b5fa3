import { detect, network, type NetworkBuilder, silence, sustained } from 'rxjs-cep'
import { expect, it } from 'vitest'
import { eventually, NAME, type Nats, startNats } from '../support/nats.js'
import { describeWith } from '../support/programs.js'
import type { Reading } from './rule.js'
import {
  bodies,
  bySensor,
  cool,
  hot,
  hotFor,
  onTime,
  partitionsOf,
  publish,
  reaches,
  start,
  type Stored,
  told,
  withPendingAlarm,
} from './support.js'

const waiting = (ms: number) => ({ rule: detect(hotFor(ms), bySensor, onTime) })
const otherShape = { rule: detect(silence<Reading>({ for: 10 }), bySensor, onTime) }

/** The last sequence of each stream that a worker could write. */
const written = (nats: Nats) =>
  Promise.all(
    [`KV_${NAME}-partitions`, `KV_${NAME}-leases`, `${NAME}-state`, `${NAME}-matches`].map(
      async (stream) => (await nats.manager.streams.info(stream)).state.last_seq,
    ),
  )

describeWith('nats-server', 'a changed rule', () => {
  it('takes over partition by partition, and the old worker never takes one back', async () => {
    const nats = await startNats({ partitions: 2, lease: '2s' })
    // FNV-1a is even for 'a' and odd for 'b'.
    await publish(nats, hot(0, 'a'), hot(0, 'b'))
    const old = await start(nats, waiting(30))
    await eventually(() => old.lag().filter(({ sequence }) => sequence > 0).length === 2)
    const first = await start(nats, waiting(20))
    const [change] = await eventually(() => first.lag().length === 1 && told(first, 'changed'))
    expect(change).toMatchObject({ kept: [{ name: 'sustained', keys: 1, pending: 1 }], reset: [] })
    const upgraded = change!.partition
    await first.stop()
    await eventually(() => told(old, 'outdated').length > 0)
    expect(told(old, 'outdated')).toEqual([{ kind: 'outdated', partition: upgraded }])

    // Nor does an old worker that restarts.
    const restarted = await start(nats, waiting(30))
    await old.stop()
    await eventually(() => restarted.lag().length === 1 && told(restarted, 'outdated').length === 2)
    expect(partitionsOf(restarted)).toEqual([1 - upgraded])

    const second = await start(nats, waiting(20))
    await restarted.stop()
    await eventually(() => second.lag().length === 2)
    await publish(nats, hot(50, 'a'), hot(50, 'b'))
    const matches = await bodies<Stored>(nats, 'matches', 2)
    expect(matches.map(({ key, time }) => `${key}@${time}`).sort()).toEqual(['a@20', 'b@20'])
  })

  it('takes every upgraded partition, even past an even share', async () => {
    const nats = await startNats({ partitions: 2, lease: '2s' })
    await (await start(nats, waiting(30))).stop()
    const first = await start(nats, waiting(20))
    await eventually(() => first.lag().length === 2)
    const old = await start(nats, waiting(30))
    await first.stop()
    const second = await start(nats, waiting(20))
    await eventually(() => second.lag().length === 2)
    expect(told(old, 'acquired')).toEqual([])
  })

  it('is refused before it joins if its shape differs, though no partition has a checkpoint', async () => {
    const nats = await startNats({ partitions: 2 })
    const old = await start(nats)
    await expect(start(nats, otherShape)).rejects.toThrow(/another rule: .*sustained.*silence/)
    await expect(start(nats, { version: 2 })).rejects.toThrow(/version was not set, and is now 2/)
    await publish(nats, hot(0), hot(50))
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ time: 30 }])
    expect(partitionsOf(old)).toEqual([0, 1])
  })

  it('can be tried beforehand, with nothing written', async () => {
    const nats = await withPendingAlarm()
    const before = await written(nats)
    await expect(start(nats, otherShape)).rejects.toThrow(/another rule/)
    await expect(start(nats, { ...otherShape, dryRun: true })).rejects.toThrow(/another rule/)
    const trial = await start(nats, { ...waiting(20), dryRun: true })
    await trial.done
    expect(trial.reports).toMatchObject([{ kind: 'changed', kept: [{ keys: 1, pending: 1 }] }])
    expect(await written(nats)).toEqual(before)
  })

  it("starts afresh with onChange: 'reset' where its shape differs, and ends a removed rule's alarms", async () => {
    const nats = await startNats({ partitions: 1 })
    const alarm = sustained<Reading>({ when: (e) => e.value > 100, for: 5, emit: 'lifecycle' })
    const before = network((n: NetworkBuilder<Reading>) =>
      n
        .rule('kept', 'source', hotFor(30))
        .rule('gone', 'source', alarm)
        .rule('other', 'source', hotFor(40)),
    )
    const after = network((n: NetworkBuilder<Reading>) =>
      n.rule('kept', 'source', hotFor(30)).rule('other', 'source', silence({ for: 1000 })),
    )
    await publish(nats, hot(0), hot(10))
    const old = await start(nats, { rule: detect(before, bySensor, onTime) })
    await reaches(old, 2)
    await old.stop()
    const rule = detect(after, bySensor, onTime)
    await expect(start(nats, { rule })).rejects.toThrow(/in the rule "other"/)
    const worker = await start(nats, { rule, onChange: 'reset' })
    await publish(nats, hot(50))
    await reaches(worker, 3)
    await worker.stop()
    expect(told(worker, 'changed')).toMatchObject([
      { kept: [{ name: 'kept' }], removed: [{ name: 'gone' }], reset: [{ name: 'other' }] },
    ])
    expect(
      (await bodies<{ value: unknown }>(nats, 'matches')).map(({ value }) => value),
    ).toMatchObject([
      { rule: 'gone', event: { state: 'pending' } },
      { rule: 'gone', event: { state: 'raised' } },
      { rule: 'gone', event: { state: 'cleared', reason: 'removed' } },
      { rule: 'kept', event: { time: 30 } },
    ])
  })

  it.each([
    ['once all workers have stopped', false],
    ['with rollBack while they run', true],
  ])('can be undone %s', async (_, rollBack) => {
    const nats = await withPendingAlarm()
    const changed = await start(nats, waiting(20))
    await reaches(changed, 1)
    if (!rollBack) await changed.stop()
    await start(nats, { rollBack })
    await changed.stop()
    await publish(nats, cool(50))
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ time: 30 }])
  })
})
