/**
 * The answers in row-patterns.jsonl are those of Trino 434's MATCH_RECOGNIZE, on generated input.
 * A match is the index of its first event, and the name of each of its events.
 */
import { readFileSync } from 'node:fs'
import { from, lastValueFrom, toArray } from 'rxjs'
import { matchRecognize } from 'rxjs-cep'
import { expect, test } from 'vitest'
import { type Condition, toDefine } from '../rows/conditions.js'

interface Case {
  pattern: string
  define: Record<string, Condition>
  skip: 'past-last' | 'next' | { first: string } | { last: string }
  values: number[]
  matches: [number, string][]
}

const cases = readFileSync(new URL('row-patterns.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case)

test('matchRecognize gives the answers of Trino', async () => {
  expect(cases).toHaveLength(1269)
  for (const one of cases) {
    const { pattern, define, skip, values } = one
    const events = values.map((v) => ({ v }))
    const matches = await lastValueFrom(
      from(events).pipe(matchRecognize({ pattern, define: toDefine(define), skip }), toArray()),
    )
    const found = matches.map(({ all }) => [
      events.indexOf(all[0]!.event),
      all.map(({ name }) => name).join(''),
    ])
    expect(found, JSON.stringify(one)).toEqual(one.matches)
  }
})
