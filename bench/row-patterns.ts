import { detect, eventTime, matchRecognize } from 'rxjs-cep'
import { type Event, generate } from './events.js'
import { loop } from './loops.js'
import { countMatches, race } from './measure.js'
import { onEventTime, perKey, type Rule } from './rules.js'
import { printTable, ratio, speed } from './table.js'

const vShape = (within: number): Rule =>
  matchRecognize({
    pattern: 'start down+ up+',
    define: {
      down: (e, { previous }) => previous !== undefined && e.value < previous.value,
      up: (e, { previous }) => previous !== undefined && e.value > previous.value,
    },
    skip: { last: 'up' },
    within,
  })

interface Shape {
  previous: Event
  start: Event
  down: Event[]
  up: Event[]
}

/** The same matches, with their lists and `all`, from a loop that knows only this pattern. */
const vLoop: Rule = loop((emit) => {
  const keys = new Map<number, Shape>()
  const report = ({ start, down, up }: Shape): void => {
    const all = [{ name: 'start', event: start }]
    for (const event of down) all.push({ name: 'down', event })
    for (const event of up) all.push({ name: 'up', event })
    const events = { start: [start], down, up }
    emit({ events, all, start: start.time, end: up[up.length - 1]!.time, key: start.key })
  }
  return {
    next(event) {
      const shape = keys.get(event.key)
      if (!shape)
        return void keys.set(event.key, { previous: event, start: event, down: [], up: [] })
      const last = shape.previous
      shape.previous = event
      if (event.value > last.value && shape.down.length > 0) return void shape.up.push(event)
      if (shape.up.length > 0) {
        report(shape)
        shape.start = last
        shape.down = []
        shape.up = []
      }
      if (event.value < last.value) return void shape.down.push(event)
      shape.start = event
      if (shape.down.length > 0) shape.down = []
    },
    end() {
      for (const shape of keys.values()) if (shape.up.length > 0) report(shape)
    },
  }
})

/** Every event fits both `a` and `b`, so n events can be bound in 3ⁿ ways, and no `c` comes. */
const ambiguous = (within: number): Rule =>
  detect(
    matchRecognize({ pattern: '(a | b | a)+ c', define: { c: 'E' }, within }),
    eventTime((event: Event) => event.time),
  )

/** `matchRecognize` against a loop, and how its time grows with the number of events. */
export function rowPatterns(): void {
  const events = generate(1e6, 1000)
  const matches = countMatches(vLoop, events)
  const keyed = (within: number): Rule => onEventTime(perKey(vShape(within)))
  const [byLoop, ...ours] = race(
    [vLoop, keyed(Infinity), keyed(86_400_000)].map((rule) => ({ rule, events, matches })),
  )
  printTable(
    'A V shape on 1,000 keys, in events a second',
    ['', 'rxjs-cep', 'Loop', 'To the loop'],
    ['No limit', 'Within a day'].map((name, index) => [
      name,
      speed(ours[index]!),
      speed(byLoop!),
      ratio(ours[index]! / byLoop!),
    ]),
  )

  const sizes = [events.slice(0, 50_000), events.slice(0, 500_000)]
  const rules = Object.entries({
    'V shape on 1,000 keys': keyed(Infinity),
    '(a | b | a)+ c': ambiguous(Infinity),
    '(a | b | a)+ c, within 10 s': ambiguous(10_000),
  })
  printTable(
    'Ten times the events',
    ['', '50,000 events', '500,000 events', 'Time taken'],
    rules.map(([name, rule]) => {
      const [few, many] = race(sizes.map((events) => ({ rule, events, rounds: 3 })))
      const cells = [`${speed(few!)} a second`, `${speed(many!)} a second`]
      return [name.replaceAll('|', '\\|'), ...cells, `${((10 * few!) / many!).toFixed(1)}×`]
    }),
  )
}
