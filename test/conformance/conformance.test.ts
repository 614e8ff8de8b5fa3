import { readFileSync } from 'node:fs'
import { from } from 'rxjs'
import { conjunction, consume, deferred, eventTime, select, sequence } from 'rxjs-cep'
import { describe, expect, it } from 'vitest'

type Event = { type: string; at: number; value: number; index: number }
type Step = {
  name: string
  type: string[]
  gap?: 'any' | 'nearest' | 'strict'
  inner?: 'any' | 'nearest' | 'strict'
  min?: number
  max?: number | null
  not?: string[]
  notNext?: string[]
}
type Choice = 'first' | 'last' | 'each' | { highest?: number; lowest?: number }
type Case = {
  id: string
  kind: 'sequence' | 'conjunction'
  steps: Step[]
  within?: number
  select?: 'each' | Record<string, Choice>
  consume?: Parameters<typeof consume>[0]
  deferred?: boolean
  events: string
  matches: Record<string, number[]>[]
}

const oneOf = (types: string[]) => (event: Event) => types.includes(event.type)
const value = (event: Event) => event.value

function toPattern({ kind, steps, within = Infinity }: Case) {
  if (kind === 'conjunction') {
    const operands = Object.fromEntries(steps.map((step) => [step.name, oneOf(step.type)]))
    return conjunction<Event, typeof operands>(operands, { within })
  }
  return sequence<Event, {}>(
    (start) =>
      steps.reduce((s, { name, type, gap, inner, min, max, not, notNext }) => {
        if (not) return s.not(oneOf(not))
        if (notNext) return s.notNext(oneOf(notNext))
        if (min === undefined || (min === 0 && max === 1)) {
          return s.step(name, oneOf(type), { gap, optional: min === 0 })
        }
        return s.many(name, oneOf(type), { gap, inner, min, max: max ?? Infinity })
      }, start),
    { within },
  )
}

function toSelection(choice: Choice) {
  if (typeof choice === 'string') return choice
  return choice.highest
    ? { highest: value, take: choice.highest }
    : { lowest: value, take: choice.lowest }
}

function run(one: Case) {
  let rule = toPattern(one) as ReturnType<typeof sequence<Event, {}>>
  type Found = Parameters<typeof select<Event, never>>[0]
  const apply = (policy: unknown) => (rule = (policy as (inner: unknown) => typeof rule)(rule))
  if (typeof one.select === 'object') {
    const choices = Object.entries(one.select).map(([name, choice]) => [name, toSelection(choice)])
    apply(select(Object.fromEntries(choices) as Found))
  } else if (one.select) apply(select(one.select))
  if (one.consume) apply(consume(one.consume))
  if (one.deferred) apply(deferred())
  apply(eventTime((event: Event) => event.at, { atEnd: 'expire' }))

  const events = one.events.split(' ').map((word, index) => {
    const [type, at, value] = word.split(/[@=]/)
    return { type: type!, at: Number(at), value: Number(value), index }
  })
  const matches: Record<string, number[]>[] = []
  let failure: unknown
  from(events)
    .pipe(rule)
    .subscribe({
      next(match) {
        const bound = Object.entries(match.events).map(
          ([name, bound]) => [name, [bound as Event].flat().map((event) => event.index)] as const,
        )
        matches.push(Object.fromEntries(bound.filter(([, indexes]) => indexes.length > 0)))
      },
      error: (error) => (failure = error),
    })
  if (failure) throw failure
  return matches
}

const asMultiset = (matches: Case['matches']) =>
  matches.map((match) => JSON.stringify(match, Object.keys(match).sort())).sort()

describe.each([
  ['flink.jsonl', 881],
  ['policies.jsonl', 666],
])('%s', (file, count) => {
  const lines = readFileSync(new URL(file, import.meta.url), 'utf8')
    .trim()
    .split('\n')
  const cases = lines.map((line) => JSON.parse(line) as Case)

  it('has all its cases', () => expect(cases).toHaveLength(count))

  it.each(cases)('$id', (one) => expect(asMultiset(run(one))).toEqual(asMultiset(one.matches)))
})
