// What a full save and a restore cost, against JSON.stringify of the same keys and events.
import { getHeapStatistics } from 'node:v8'
import { NEVER, Subject } from 'rxjs'
import { absence, checkpoint, type CheckpointStore, detect, monitor, sequence } from 'rxjs-cep'
import { silence, sustained, threshold } from 'rxjs-cep'
import type { Event } from './events.js'
import { checkCount, quantile, usedHeap } from './measure.js'
import { onEventTime, perKey, type Rule } from './rules.js'
import { megabytes, printTable, ratio } from './table.js'

const KEYS = 100_000
const ROUNDS = 5
const value = (event: Event): number => event.value

const RULES: Record<string, Rule> = {
  absence: absence({ after: 'A', missing: 'B', within: '1h' }),
  sequence: sequence({ a: 'A', b: 'B' }, { within: '1h' }),
  threshold: threshold({ aggregate: 'avg', value, over: '1h', above: 2000 }),
  sustained: sustained({ value, atLeast: 0, for: '1h' }),
  silence: silence({ for: '1h' }),
}

interface Round {
  readonly json: number
  readonly save: number
  readonly restore: number
  readonly live: number
  readonly peak: number
}

function timed(task: () => void): number {
  gc!()
  const start = performance.now()
  task()
  return performance.now() - start
}

function round(rule: Rule, keys: number): Round {
  let text: string | undefined
  let peak = 0
  const store: CheckpointStore = {
    name: 'memory',
    load: () => text,
    save(saved) {
      // The rows, the text and all garbage that has not been collected are in the heap now.
      peak = getHeapStatistics().used_heap_size
      text = saved
    },
  }
  const health = monitor()
  const saved = detect(onEventTime(perKey(rule)), checkpoint(store, { every: Infinity }), health)
  const before = usedHeap()
  const events = Array.from({ length: keys }, (_, key): Event => ({
    type: 'A',
    key,
    value: key % 1000,
    time: key,
  }))
  const source = new Subject<Event>()
  const running = source.pipe(saved).subscribe()
  for (const event of events) source.next(event)
  const live = usedHeap() - before
  const save = timed(() => running.unsubscribe())
  const figures = { save, live, peak: peak - before }

  let stop = (): void => {}
  const restore = timed(() => {
    const restored = NEVER.pipe(saved).subscribe()
    stop = () => restored.unsubscribe()
  })
  checkCount(health.figures().keys, keys)
  stop()
  const keyed = events.map((event) => [event.key, [event]])
  return { ...figures, restore, json: timed(() => JSON.stringify(keyed)) }
}

export function saving(): void {
  printTable(
    '100,000 keys with one event each',
    [
      '',
      'JSON.stringify',
      'Save',
      'Restore',
      'Save to JSON',
      'Restore to save',
      'Live heap',
      'Peak to live',
    ],
    Object.entries(RULES).map(([name, rule]) => {
      const rounds = Array.from({ length: ROUNDS + 1 }, () => {
        // V8's inline caches can keep the previous round's state alive until the same code runs again.
        round(rule, 100)
        return round(rule, KEYS)
      }).slice(1)
      const median = (figure: keyof Round): number =>
        quantile(
          rounds.map((one) => one[figure]),
          0.5,
        )
      return [
        name,
        ...(['json', 'save', 'restore'] as const).map(
          (figure) => `${median(figure).toFixed(0)} ms`,
        ),
        ratio(median('save') / median('json')),
        ratio(median('restore') / median('save')),
        megabytes(median('live')),
        ratio(median('peak') / median('live')),
      ]
    }),
  )
}
