// Rewrites fixtures/format-1.jsonl: npx tsx test/checkpoint/write-fixture.ts
// Once a format is released its fixture must stay as it is. A change of state needs a new format.
import { writeFileSync } from 'node:fs'
import { concatWith, from, NEVER } from 'rxjs'
import { checkpoint } from 'rxjs-cep'
import { clocks, contexts, type Event, patterns, toEvents } from './rules.js'
import { collect, memoryStore, random } from './support.js'

const CUT = 17
const next = random(1)
const below = (limit: number) => Math.floor(next() * limit)
const events = toEvents(Array.from({ length: 40 }, () => [below(3), below(2), below(8), below(4)]))
const contextNames = Object.keys(contexts)

const cases = Object.keys(patterns).flatMap((pattern, index) =>
  ['partitionBy', contextNames[index % contextNames.length]!].map((context) => {
    const rule = clocks.reordered(contexts[context]!(patterns[pattern]!))
    const store = memoryStore()
    const head = from(events.slice(0, CUT)).pipe(concatWith(NEVER))
    const before = collect(head.pipe(checkpoint<Event, unknown>(store)(rule))).length
    const uninterrupted = collect(
      from(events).pipe(checkpoint<Event, unknown>(memoryStore())(rule)),
    )
    const ids = uninterrupted.slice(before).map(({ id }) => id)
    return { pattern, context, before, ids, checkpoint: store.text }
  }),
)

writeFileSync(
  new URL('fixtures/format-1.jsonl', import.meta.url),
  [{ events, cut: CUT }, ...cases].map((line) => `${JSON.stringify(line)}\n`).join(''),
)
