import { rolling, type RollingOptions } from 'rxjs-cep'
import { type Event, generate } from './events.js'
import { open, quantile, race } from './measure.js'
import { onEventTime, perKey, type Rule, w3 } from './rules.js'
import { printTable, ratio, speed } from './table.js'

const value = (event: Event): number => event.value

const statistics = (over: number, stats: object): Rule =>
  rolling({ over, stats } as RollingOptions<Event, never, never>)

const FILL = 60_000

/** While a window fills, nothing ages out, which would flatter a long one. So that is not timed. */
function speedWhenFull(rule: Rule, events: readonly Event[]): number {
  const { source, finish } = open(rule)
  for (let index = 0; index < FILL; index++) source.next(events[index]!)
  const start = performance.now()
  for (let index = FILL; index < events.length; index++) source.next(events[index]!)
  const seconds = (performance.now() - start) / 1000
  finish()
  return (events.length - FILL) / seconds
}

/** `rolling` beside W3, and what a longer window costs each aggregate. */
export function signals(): void {
  const keyed = generate(500_000, 1000)
  const three = statistics(60_000, {
    count: { aggregate: 'count' },
    mean: { aggregate: 'avg', value },
    peak: { aggregate: 'max', value },
  })
  const [threshold, figures] = race(
    [w3(), onEventTime(perKey(three))].map((rule) => ({ rule, events: keyed })),
  ) as [number, number]
  printTable(
    'Events a second, on 1,000 keys',
    ['W3', 'rolling with count, mean and maximum', 'To W3'],
    [[speed(threshold), speed(figures), ratio(figures / threshold)]],
  )

  const events = generate(FILL + 100_000, 1)
  const names = ['sum', 'max', 'stddev', 'distinct', 'rate', 'timeAvg', 'median', 'p90']
  const rules = names.flatMap((aggregate) =>
    [FILL / 10, FILL].map((over) =>
      onEventTime(statistics(over, { result: { aggregate, value } })),
    ),
  )
  const rounds = Array.from({ length: 6 }, () => rules.map((rule) => speedWhenFull(rule, events)))
  const speeds = rules.map((_, index) =>
    quantile(
      rounds.slice(1).map((round) => round[index]!),
      0.5,
    ),
  )
  printTable(
    'Events a second through rolling, by the events in its window',
    ['', '6,000', '60,000', 'Cost of the longer'],
    names.map((name, index) => {
      const [short, long] = speeds.slice(2 * index) as [number, number]
      return [name, speed(short), speed(long), ratio(short / long)]
    }),
  )
}
