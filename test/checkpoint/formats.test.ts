import { readFileSync } from 'node:fs'
import { from } from 'rxjs'
import { checkpoint } from 'rxjs-cep'
import { expect, it } from 'vitest'
import { contexts, type Event, patterns, storedClocks } from './rules.js'
import { collect, memoryStore, withoutIds } from './support.js'

interface Case {
  pattern: string
  context: string
  clock?: keyof typeof storedClocks
  /** How many outputs came before the checkpoint, and the ids of the rest. */
  before: number
  ids: string[]
  checkpoint: string
}

function fixtureOf(format: number) {
  const [{ events, cut }, ...cases] = readFileSync(
    new URL(`fixtures/format-${format}.jsonl`, import.meta.url),
    'utf8',
  )
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line)) as [{ events: Event[]; cut: number }, ...Case[]]

  return cases.map((stored) => ({
    ...stored,
    format,
    run() {
      const clock = storedClocks[stored.clock ?? 'reordered']
      const rule = clock(contexts[stored.context]!(patterns[stored.pattern]!))
      const saved = checkpoint<Event, unknown>(memoryStore(stored.checkpoint))(rule)
      return {
        continued: collect(from(events.slice(cut)).pipe(saved)),
        uninterrupted: collect(from(events).pipe(rule)),
      }
    },
  }))
}

const cases = [1, 2].flatMap(fixtureOf)
const starved = cases.find(
  ({ format, pattern, context }) =>
    format === 1 && pattern === 'limits' && context === 'partitionBy',
)!

it.each(cases.filter((one) => one !== starved))(
  'continues a checkpoint in format $format of $pattern in $context',
  ({ format, checkpoint: text, before, ids, run }) => {
    const { continued, uninterrupted } = run()
    expect(text).toMatch(new RegExp(`^rxjs-cep checkpoint ${format} `))
    expect(withoutIds(continued)).toEqual(uninterrupted.slice(before))
    expect(continued.map(({ id }) => id)).toEqual(ids)
  },
)

// The release that wrote it refused a key's event for want of room that another key had taken. So
// it missed one match before the checkpoint, and has no id for one after it.
it('continues a checkpoint in format 1 of a rule at its limit, where the fuller key gives way', () => {
  const { continued, uninterrupted } = starved.run()
  expect(withoutIds(continued)).toEqual(uninterrupted.slice(1))
  expect(continued).toMatchObject([
    { key: 1, start: 31, end: 32, id: starved.ids[0] },
    { key: 0, start: 36, end: 45 },
  ])
})
