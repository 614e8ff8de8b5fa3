import { concatWith, from, NEVER, type OperatorFunction } from 'rxjs'
import * as cep from 'rxjs-cep'
import { describe, expect, it } from 'vitest'
import { a, b, type Event, tick } from '../checkpoint/events.js'
import { collect, memoryStore } from '../checkpoint/support.js'

const { absence, checkpoint, consume, detect, eventTime, limits, select, sequence } = cep
type Rule = OperatorFunction<Event, unknown>

const saved = (rule: Rule, store: cep.CheckpointStore) =>
  detect(
    rule,
    eventTime((e) => e.at),
    checkpoint(store),
  )

/** The outputs of `second`, once it has taken over from `first` after one a. */
function handedOver(first: Rule, second: Rule, ...later: Event[]) {
  const store = memoryStore()
  collect(from([a(0)]).pipe(concatWith(NEVER), saved(first, store)))
  return collect(from(later).pipe(saved(second, store)))
}

const pair = (options: cep.SequenceOptions<'matches'>) =>
  sequence<Event, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' }, options)

const settled = (options: object) =>
  cep.definePattern<Event, object>({
    name: 'settled',
    options,
    initial: () => ({}),
    onEvent: (_, event, { setDeadline }) => (event.type === 'a' ? setDeadline(5) : undefined),
    onDeadline: (_, { emit }) => emit({ events: {} }),
  })

describe.each<[string, Rule, Rule]>([
  [
    'a duration as text or in milliseconds',
    absence({ after: 'a', missing: 'tick', within: '5s' }),
    absence({ after: 'a', missing: 'tick', within: 5000 }),
  ],
  [
    'options in another order',
    pair({ within: 9, gap: 'nearest' }),
    pair({ gap: 'nearest', within: 9 }),
  ],
  [
    'a default left out or written',
    pair({}),
    pair({ gap: 'any', within: Infinity, emit: 'matches' }),
  ],
  ['the object form or the builder', pair({}), sequence((s) => s.step('a', 'a').step('b', 'b'))],
  [
    'policies in another order',
    detect(pair({}), select('each'), consume('none')),
    detect(pair({}), consume('none'), select('each')),
  ],
  [
    'the options of a custom pattern, spelt in another way',
    settled({ quiet: '5s', least: 1 }),
    settled({ least: 1, quiet: 5000 }),
  ],
])('%s', (_, first, second) => {
  it('is the same rule, with the same ids', () => {
    const whole = collect(from([a(0), b(1), tick(9000)]).pipe(saved(first, memoryStore())))
    expect(whole).toHaveLength(1)
    expect(handedOver(first, second, b(1), tick(9000))).toEqual(whole)
  })
})

describe('an options object that is changed after the rule is built', () => {
  it('changes neither the rule nor what its checkpoint fits', () => {
    const options = { after: 'a' as const, missing: 'b' as 'b' | 'tick', within: 10 }
    const rule: Rule = absence(options)
    const untouched: Rule = absence({ ...options })
    Object.assign(options, { missing: 'tick', within: 3 })
    expect(handedOver(rule, untouched, tick(2), tick(20))).toMatchObject([{ time: 10 }])
  })

  it('does not change limits, expected keys or certainty', () => {
    const caps = { events: 5 }
    const keys = [['north']]
    const trust = { confidence: 0.5 }
    const rule = detect(
      cep.silence<Event>({ for: 5 }),
      limits(caps),
      cep.certainty(trust),
      cep.partitionBy((e) => [e.key], { keys }),
      eventTime((e) => e.at, { start: 0 }),
    )
    Object.assign(caps, { keys: 1 })
    keys[0]![0] = 'south'
    trust.confidence = 1
    expect(collect(from([a(1), tick(5)]).pipe(rule))).toMatchObject([
      { key: ['north'], certainty: 0.5 },
    ])
  })
})
