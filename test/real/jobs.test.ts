import { readFileSync } from 'node:fs'
import * as t from 'io-ts'
import { lastValueFrom, map, type Observable, toArray } from 'rxjs'
import { conjunction, consume, detect, eventTime, inclusive, type Match } from 'rxjs-cep'
import { numberFromText, partitionBy, select, sequence, silence, sustained } from 'rxjs-cep'
import { mergeByTime, type TimeLimit, timeFromText } from 'rxjs-cep'
import { type FilePosition, fromCsv, resumableCsv } from 'rxjs-cep/node'
import { describe, expect, it } from 'vitest'
import { distanceKm } from '../../examples/earthquakes/quakes.js'
import { swarms } from '../../examples/earthquakes/rules.js'
import { readWeek } from '../../examples/earthquakes/week.js'
import { describeWithRealData } from '../support/real-data.js'

const Row = t.type({ timestamp: timeFromText(), value: numberFromText() })

const times = async (matches: Observable<Match>) =>
  (await lastValueFrom(matches.pipe(toArray()))).map((match) => match.time).sort((a, b) => a - b)

const quakeRule = () =>
  sequence<Parameters<typeof distanceKm>[0], {}>(
    (s) =>
      s
        .step('first', () => true)
        .many('others', () => true, {
          min: 3,
          max: 3,
          inner: 'any',
          where: (quake, { first }) => distanceKm(first, quake) <= 50,
        }),
    { within: '1h' },
  )

describe('swarms with any gaps', () => {
  const inWeek = (rule: ReturnType<typeof quakeRule>) =>
    times(
      readWeek().pipe(
        detect(
          rule,
          eventTime((quake) => quake.time),
        ),
      ),
    )

  it('finds 44 by default', async () => expect(await inWeek(quakeRule())).toHaveLength(44))

  it('finds 435 combinations', async () => {
    expect(await inWeek(detect(quakeRule(), select('each'), consume('none')))).toHaveLength(435)
  })
})

describeWithRealData('the four jobs on real data', (path) => {
  const expected = JSON.parse(readFileSync(path('expected.json'), 'utf8')) as Record<
    string,
    number[]
  >

  /** The series merged by time; on ties, in the order given. */
  const merged = (...names: string[]) => {
    const files = names.map(
      (series) => (position: FilePosition | undefined) =>
        resumableCsv(
          path(`${series}.csv`),
          Row,
        )(position).pipe(map((row) => ({ ...row, event: { ...row.event, series } }))),
    )
    return mergeByTime(files, (e) => e.timestamp)(undefined).pipe(map(({ event }) => event))
  }

  it('swarm', async () => {
    const found = await times(
      readWeek().pipe(
        detect(
          swarms(),
          eventTime((quake) => quake.time),
        ),
      ),
    )
    expect(found).toHaveLength(90)
    expect(found).toEqual(expected.swarm)
  })

  it('overheating', async () => {
    const alarms = (hold: TimeLimit, clearAt = 100) =>
      times(
        fromCsv(path('machine_temperature_system_failure.csv'), Row).pipe(
          detect(
            sustained({ when: (e) => e.value > 100, until: (e) => e.value <= clearAt, for: hold }),
            eventTime((e) => e.timestamp, { lateness: '1h' }),
          ),
        ),
      )
    expect(expected.overheating).toHaveLength(27)
    expect(await alarms(inclusive('30m'))).toEqual(expected.overheating)
    expect(await alarms('30m')).toHaveLength(33)
    expect(await alarms(inclusive('30m'), 95)).toHaveLength(21)
  })

  it('silentSensor', async () => {
    const series = ['occupancy_6005', 'occupancy_t4013', 'speed_6005', 'speed_7578', 'speed_t4013']
    const alarms = (gap: TimeLimit) =>
      times(
        merged(...series).pipe(
          detect(
            silence({ for: gap }),
            partitionBy((e) => e.series),
            eventTime((e) => e.timestamp),
          ),
        ),
      )
    expect(expected.silentSensor).toHaveLength(63)
    expect(await alarms(inclusive('1h'))).toEqual(expected.silentSensor)
    expect(await alarms('1h')).toHaveLength(72)
  })

  it('congestion', async () => {
    const jams = (within: TimeLimit, allPairs: boolean) =>
      times(
        merged('occupancy_t4013', 'speed_t4013').pipe(
          detect(
            conjunction(
              {
                slow: (e) => e.series === 'speed_t4013' && e.value < 50,
                full: (e) => e.series === 'occupancy_t4013' && e.value > 15,
              },
              { within },
            ),
            select(allPairs ? 'each' : 'first'),
            consume(allPairs ? 'none' : 'matched'),
            eventTime((e) => e.timestamp),
          ),
        ),
      )
    expect(expected.congestion).toHaveLength(29)
    expect(await jams(inclusive('10m'), false)).toEqual(expected.congestion)
    expect(await jams(inclusive('10m'), true)).toHaveLength(113)
    expect(await jams('10m', true)).toHaveLength(75)
  })
})
