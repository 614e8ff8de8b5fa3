import { afterEach, expect, test, vi } from 'vitest'
import { turns } from '../../src/nats/turns.js'

afterEach(() => void vi.useRealTimers())

test('the event loop runs between tasks, and one that fails holds up no other', async () => {
  vi.useFakeTimers()
  const inTurn = turns()
  const log: string[] = []
  const results = Promise.allSettled(
    ['a', 'b', 'c'].map((name) =>
      inTurn(() => {
        log.push(name)
        setTimeout(() => log.push(`reply to ${name}`))
        if (name === 'b') throw new Error('b failed')
        return name
      }),
    ),
  )
  await vi.runAllTimersAsync()
  expect(log).toEqual(['a', 'reply to a', 'b', 'reply to b', 'c', 'reply to c'])
  expect(await results).toMatchObject([
    { value: 'a' },
    { reason: { message: 'b failed' } },
    { value: 'c' },
  ])
})
