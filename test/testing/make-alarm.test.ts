import { lastValueFrom, of } from 'rxjs'
import { activeAlarms, type Alarm } from 'rxjs-cep'
import { makeAlarm } from 'rxjs-cep/testing'
import { expect, test } from 'vitest'

test('an alarm is raised at 0 with no events, unless it is told otherwise', () => {
  const times = { start: 0, end: 0, time: 0, detectedAt: 0 }
  expect(makeAlarm()).toStrictEqual({ state: 'raised', events: {}, ...times })
  const fields = { state: 'cleared', events: { last: 1 }, key: 'k', value: 9 } as const
  expect(makeAlarm(fields)).toStrictEqual({ ...fields, ...times })
})

test.each<[Partial<Alarm>, number[]]>([
  [{ time: 5 }, [5, 5, 5, 5]],
  [{ start: 2 }, [2, 2, 2, 2]],
  [{ start: 2, end: 5 }, [2, 5, 5, 5]],
  [{ time: 5, detectedAt: 7, start: undefined }, [5, 5, 5, 7]],
])('the times left out of %j follow from the others', (given, expected) => {
  const { start, end, time, detectedAt } = makeAlarm(given)
  expect([start, end, time, detectedAt]).toEqual(expected)
})

test('activeAlarms takes them', async () => {
  const changes = of(
    makeAlarm({ key: 'a' }),
    makeAlarm({ key: 'b' }),
    makeAlarm({ key: 'a', state: 'cleared' }),
  )
  expect(await lastValueFrom(changes.pipe(activeAlarms()))).toMatchObject([{ key: 'b' }])
})
