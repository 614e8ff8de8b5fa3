import type { OperatorFunction } from 'rxjs'
import { derive, detect, eventTime, limits, type Match } from 'rxjs-cep'
import { createStreams, type DeadLetter, eventSubject, type NatsWorker } from 'rxjs-cep/nats'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Claim } from '../../src/nats/claim.js'
import { findDeployment } from '../../src/nats/deployment.js'
import { Superseded } from '../../src/nats/entry.js'
import { namesOf } from '../../src/nats/subjects.js'
import { eventually, NAME, startNats } from '../support/nats.js'
import { describeWith } from '../support/programs.js'
import type { Reading } from './rule.js'
import {
  bodies,
  bySensor,
  cool,
  hot,
  hotFor,
  onTime,
  publish,
  reaches,
  start,
  type Stored,
  told,
  withPendingAlarm,
} from './support.js'

describeWith('nats-server', 'a worker', () => {
  it('hands a pending alarm to the next, through the first checkpoint ever stored', async () => {
    const nats = await withPendingAlarm()
    expect(await nats.read('matches')).toEqual([])
    const { reports } = await start(nats)
    await publish(nats, cool(50))
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ key: 'a', start: 0, time: 30 }])
    expect(reports[0]).toEqual({ kind: 'acquired', partition: 0, sequence: 1 })
  })

  it('goes on from where it is when a pull gets no answer', async () => {
    const nats = await startNats({ partitions: 1 })
    await publish(nats, hot(0))
    const worker = await start(nats)
    await reaches(worker, 1)
    const send = nats.connection.publish.bind(nats.connection)
    let isDropped = false
    vi.spyOn(nats.connection, 'publish').mockImplementation((subject, ...rest) => {
      if (!isDropped && subject.includes('.MSG.NEXT.')) isDropped = true
      else send(subject, ...rest)
    })
    await eventually(() => isDropped)
    await publish(nats, cool(50))
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ key: 'a', start: 0, time: 30 }])
    expect(worker.reports.filter(({ kind }) => kind !== 'saved')).toEqual([
      { kind: 'acquired', partition: 0, sequence: 0 },
    ])
  })

  it('saves and restores more than 1 MB, and keeps only the last checkpoint', async () => {
    const nats = await startNats({ partitions: 1 })
    const events = Array.from({ length: 30 }, (_, at) => ({
      ...hot(at, `s${at}`),
      note: `${at}${'€'.repeat(30_000)}`,
    }))
    await publish(nats, ...events)
    const first = await start(nats)
    await reaches(first, 30)
    await first.stop()
    const saves = first.reports.flatMap((report) => (report.kind === 'saved' ? [report.bytes] : []))
    expect(saves.at(-1)).toBeGreaterThan(2_700_000)

    const second = await start(nats)
    await publish(nats, cool(100))
    const matches = await bodies<Match<{ first: Reading }>>(nats, 'matches', 30)
    expect(matches.map((match) => match.events.first)).toEqual(events)
    await publish(nats, ...events.map(({ sensor }) => cool(101, sensor)))
    await reaches(second, 61)
    await second.stop()
    expect((await nats.manager.streams.info(`${NAME}-state`)).state.messages).toBe(1)
  })

  it('saves only the keys that changed, and a successor joins the parts', async () => {
    const nats = await startNats({ partitions: 1 })
    const sensors = Array.from({ length: 200 }, (_, index) => `s${index}`)
    await publish(nats, ...sensors.map((sensor) => hot(0, sensor)))
    const first = await start(nats, { checkpointEvery: 0 })
    await eventually(() => told(first, 'saved').length === 1)
    await publish(nats, cool(1, 's7'), hot(2, 'late'))
    await reaches(first, 202)
    await first.stop()
    const [whole, ...changes] = told(first, 'saved').map(({ bytes }) => bytes)
    expect(Math.max(...changes)).toBeLessThan(whole! / 10)

    await start(nats)
    await publish(nats, cool(100))
    const keys = (await bodies<Stored>(nats, 'matches', 200)).map(({ key }) => key)
    expect(keys).toEqual([...sensors.filter((sensor) => sensor !== 's7'), 'late'])
  })

  it('keeps what is on its way to it under 4 MB, with a backlog of 10 kB events on 8 partitions', async () => {
    const nats = await startNats({ partitions: 8 })
    const client = nats.manager.jetstream()
    const send = (sensor: string, size: number) =>
      client.publish(
        eventSubject(NAME, sensor),
        JSON.stringify({ ...cool(0, sensor), note: 'x'.repeat(size) }),
      )
    for (let round = 0; round < 20; round++) {
      await Promise.all(Array.from({ length: 100 }, (_, index) => send(`s${index}`, 10_000)))
    }
    // This one is larger than a partition's share.
    const { seq } = await send('s0', 900_000)
    const worker = await start(nats, { checkpointEvery: 0 })
    await reaches(worker, seq)
    await eventually(() => worker.lag().filter(({ pending }) => pending === 0).length === 8)
    // Each pull is saved. Shares are at most 1 MB, and half of that once all eight have started.
    expect(told(worker, 'saved').length).toBeGreaterThan(20_000_000 / 2 ** 19 - 8)
    expect(told(worker, 'retrying')).toEqual([])
    expect(await nats.read('dead')).toEqual([])
  })

  it('gives each gateway its own clock, through a handover, and sets aside a wrong date', async () => {
    const nats = await startNats({ partitions: 1 })
    const clock = eventTime((e: Reading) => e.at, { clockBy: (e) => e.sensor[0], maxAhead: '1h' })
    const rule = detect(hotFor(30), bySensor, clock)
    const wrong = cool(Date.now() + 10 * 365 * 86_400_000, 'a2')
    await publish(nats, hot(5000, 'a1'), hot(0, 'b1'), wrong, wrong)
    const first = await start(nats, { rule })
    await reaches(first, 4)
    await first.stop()
    await publish(nats, cool(50, 'b2'), cool(5050, 'a2'))
    await start(nats, { rule })
    expect(await bodies(nats, 'matches', 2)).toMatchObject([
      { key: 'b1', time: 30 },
      { key: 'a1', time: 5030 },
    ])
    expect(await bodies(nats, 'dead')).toMatchObject(
      [3, 4].map((sequence) => ({ reason: 'invalid', sequence, event: wrong })),
    )
  })

  it('reports the events that left the stream while it was paused', async () => {
    const nats = await startNats({ partitions: 1 })
    const worker = await start(nats)
    await publish(nats, hot(0))
    await reaches(worker, 1)
    const send = nats.connection.publish.bind(nats.connection)
    let held: (() => void) | undefined
    const spy = vi.spyOn(nats.connection, 'publish').mockImplementation((subject, ...rest) => {
      if (subject.includes('.MSG.NEXT.')) held = () => send(subject, ...rest)
      else send(subject, ...rest)
    })
    await eventually(() => held)
    await publish(nats, cool(1, 'a'), cool(2), cool(50))
    await nats.manager.streams.purge(`${NAME}-events`, { seq: 4 })
    spy.mockRestore()
    held!()
    await reaches(worker, 4)
    await worker.stop()
    expect(told(worker, 'gap')).toEqual([{ kind: 'gap', partition: 0, from: 2, to: 3 }])
  })

  it('reports no gap for a quiet partition when messages that others have read expire', async () => {
    const nats = await startNats({ partitions: 2 })
    await publish(nats, hot(0, 'b'), hot(0, 'a'), hot(1, 'a'))
    const first = await start(nats, { checkpointEvery: 0 })
    await eventually(() => told(first, 'saved').length === 2)
    await first.stop()
    await nats.manager.streams.purge(`${NAME}-events`)
    const second = await start(nats)
    await eventually(() => told(second, 'acquired').length === 2)
    expect([...told(first, 'gap'), ...told(second, 'gap')]).toEqual([])
  })

  it("can't overwrite the checkpoint of a later owner", async () => {
    const nats = await startNats({ partitions: 1 })
    const deployment = await findDeployment(nats.connection, namesOf(NAME, 'test'))
    const take = async (worker: string) => {
      const claim = await Claim.find(deployment, 0)
      await claim.update({ holder: worker })
      return claim
    }
    const former = await take('former')
    await former.save({ text: 'old', isBase: true }, {})
    await (await take('later')).save({ text: 'new', isBase: true }, {})
    await expect(former.save({ text: 'stale', isBase: true }, {})).rejects.toThrow(Superseded)
    await expect(former.update({ holder: null })).rejects.toThrow(Superseded)
    expect(await (await take('third')).load()).toEqual(['new'])
  })

  it('sends invalid and late messages to the dead-letter subjects, and goes on', async () => {
    const nats = await startNats({ partitions: 1 })
    const client = nats.manager.jetstream()
    await publish(nats, hot(100))
    await client.publish(eventSubject(NAME, 'a'), 'not JSON')
    await client.publish(eventSubject(NAME, 'a'), '{"sensor":"a","at":101}')
    await publish(nats, cool(99, 'a'), hot(102, 'b'), cool(130))
    await start(nats, { rule: detect(hotFor(30), limits({ keys: 1 }), bySensor, onTime) })
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ key: 'a', time: 130 }])
    const letter = (reason: string, sequence: number, text: string, event: unknown) => ({
      subject: `${NAME}.dead.${reason}`,
      body: { reason, partition: 0, sequence, message: expect.stringContaining(text), event },
    })
    expect((await nats.read('dead', 4)).slice(0, 4)).toMatchObject([
      letter('invalid', 2, 'not JSON', { text: 'not JSON' }),
      letter('invalid', 3, 'value', { text: '{"sensor":"a","at":101}' }),
      letter('late', 4, '1 ms behind', cool(99, 'a')),
      letter('overflow', 5, 'limit of 1 keys', hot(102, 'b')),
    ])
  })

  it("sets aside an event on another key's subject, and a match that is not JSON", async () => {
    const nats = await startNats({ partitions: 2 })
    // FNV-1a is even for 'a' and odd for 'b'.
    await nats.publish([hot(0, 'b'), hot(0, 'a'), cool(50, 'a')], () => 'a')
    await start(nats, {
      rule: detect(
        hotFor(30),
        bySensor,
        derive(() => 1n),
        onTime,
      ),
    })
    expect(await bodies<DeadLetter>(nats, 'dead', 2)).toMatchObject([
      { reason: 'invalid', message: expect.stringContaining('belongs to partition 1, not 0') },
      { reason: 'unpublishable', message: expect.stringContaining('JSON') },
    ])
  })

  it.each<[string, OperatorFunction<Reading, unknown>]>([
    ['processing time', detect(hotFor(300), bySensor)],
    [
      'event time with idle',
      detect(
        hotFor(300),
        bySensor,
        eventTime((e) => e.at, { idle: 100 }),
      ),
    ],
  ])('meets the deadline of a quiet partition on %s, and replays it alike', async (_, rule) => {
    const nats = await startNats({ partitions: 1 })
    // A plain subscription also sees the repeats that the stream drops.
    const published: Stored[] = []
    nats.connection.subscribe(`${NAME}.matches.*`, {
      callback: (_, message) => void published.push(message.json()),
    })
    const first = await start(nats, { rule })
    await publish(nats, hot(0))
    const [alarm] = await bodies<Stored>(nats, 'matches', 1)
    expect(alarm!.time - alarm!.start).toBe(300)
    // Read straight after the first, this reading would have stopped the alarm.
    await publish(nats, cool(10, 'a'))
    const { last_seq } = (await nats.manager.streams.info(`${NAME}-events`)).state
    await reaches(first, last_seq)
    await first.stop()
    const dead = await nats.read('dead')

    await nats.manager.streams.purge(`KV_${NAME}-partitions`)
    const second = await start(nats, { rule })
    await reaches(second, last_seq)
    await second.stop()
    expect(published).toEqual([alarm, alarm])
    expect(await bodies(nats, 'matches')).toEqual([alarm])
    expect(await nats.read('dead')).toEqual(dead)
  })

  it('keeps keys apart whatever characters they have', async () => {
    const nats = await startNats({ partitions: 7 })
    const long = 'x'.repeat(5000)
    const keys = [
      'a.b',
      'a%2Eb',
      '*',
      '>',
      '',
      ' ',
      'a b\r\nPUB',
      '温度🌡',
      '$JS.API',
      '{{x}}',
      long,
      `${long}y`,
    ]
    await publish(nats, ...keys.map((key) => hot(0, key)), ...keys.map((key) => cool(50, key)))
    await start(nats)
    const stored = await nats.read<Stored>('matches', keys.length)
    expect(stored.map(({ body }) => body.key).sort()).toEqual(keys.toSorted())
    expect(new Set(stored.map(({ subject }) => subject)).size).toBe(keys.length)
    for (const { subject } of stored) expect(subject).toMatch(/^test\.matches\.[\w%-]+$/)
    expect(await nats.read('dead')).toEqual([])
  })

  it('pulls a batch at a time, and tells how far behind it is', async () => {
    const nats = await startNats({ partitions: 1 })
    await publish(nats, ...Array.from({ length: 25 }, (_, index) => hot(0, `s${index}`)))
    const published = Date.now()
    await eventually(() => Date.now() > published + 20)
    const lags: ReturnType<NatsWorker['lag']> = []
    const worker: NatsWorker = await start(nats, {
      batch: 10,
      checkpointEvery: 0,
      onReport: ({ kind }) => {
        if (kind === 'saved') lags.push(...worker.lag())
      },
    })
    await eventually(() => lags.length === 3)
    expect(lags.map(({ behindMs, ...lag }) => ({ ...lag, behind: behindMs >= 20 }))).toEqual([
      { partition: 0, sequence: 10, pending: 15, keys: 10, behind: true },
      { partition: 0, sequence: 20, pending: 5, keys: 20, behind: true },
      { partition: 0, sequence: 25, pending: 0, keys: 25, behind: false },
    ])
  })

  it('goes on after its only server is killed and started again', async () => {
    const nats = await startNats({ partitions: 1 })
    const worker = await start(nats)
    await publish(nats, hot(0))
    await reaches(worker, 1)
    await nats.servers.kill('n0')
    await nats.servers.start('n0')
    await publish(nats, cool(50))
    expect(await bodies(nats, 'matches', 1)).toMatchObject([{ key: 'a', time: 30 }])
  })

  it('warns when events left the stream before they were read', async () => {
    const nats = await withPendingAlarm()
    await publish(nats, cool(1), cool(2))
    await nats.manager.streams.purge(`${NAME}-events`)
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    onTestFinished(() => warn.mockRestore())
    await start(nats, { onReport: undefined })
    const [, report] = await eventually(() => warn.mock.calls[0])
    expect(report).toEqual({ kind: 'gap', partition: 0, from: 2, to: 3 })
  })

  it('stops when a checkpoint is gone', async () => {
    const nats = await withPendingAlarm()
    await nats.manager.streams.purge(`${NAME}-state`)
    await expect((await start(nats)).done).rejects.toThrow(/checkpoint of partition 0, is gone/)
  })

  it('stops when the event stream was made anew', async () => {
    const nats = await withPendingAlarm()
    await nats.manager.streams.delete(`${NAME}-events`)
    await createStreams(nats.connection, { name: NAME, partitions: 1 })
    await expect((await start(nats)).done).rejects.toThrow(/ends at 0, before the checkpoint at 1/)
  })

  it('is refused without streams, or with checkpoints too rare for the duplicate window', async () => {
    const nats = await startNats({ partitions: 1 })
    await expect(start(nats, { name: 'other' })).rejects.toThrow(/Call createStreams first/)
    await expect(start(nats, { checkpointEvery: '6m' })).rejects.toThrow(
      /half the duplicate window/,
    )
  })

  it('has streams that can be created again only with the same settings', async () => {
    const { connection } = await startNats({ partitions: 2 })
    const create = (options: object) =>
      createStreams(connection, { name: NAME, partitions: 2, ...options })
    await expect(create({})).resolves.toBeUndefined()
    await expect(create({ partitions: 3 })).rejects.toThrow(
      /test-events exists with other settings/,
    )
    await expect(create({ lease: '20s' })).rejects.toThrow(/test-leases exists with other settings/)
  })
})
