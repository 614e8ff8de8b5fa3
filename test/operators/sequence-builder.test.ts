import {
  consume,
  detect,
  eventTime,
  inclusive,
  select,
  sequence,
  type SequenceBuilder,
} from 'rxjs-cep'
import { describe, expect, test } from 'vitest'
import { draws, type Letter, outputs, refuses, type Rule, spell } from './support/draws.js'

type Build = (steps: SequenceBuilder<Letter, {}>) => SequenceBuilder<Letter, object>

const steps = (build: Build, within = Infinity): Rule => sequence(build, { within })
const everyWay = (build: Build): Rule => detect(sequence(build), select('each'), consume('none'))

describe('step', () => {
  test('where sees the earlier steps', () => {
    const rule = steps((s) =>
      s.step('a', 'a').step('b', 'b', { where: (e, { a }) => e.at - a.at === 2 }),
    )
    draws(rule, '-aa-b-b|', '----m--|', { m: 'a@2 b@4' })
  })

  test('where sees nothing else', () => {
    const seen = new Set<string>()
    const where = (_: Letter, earlier: object) => !!seen.add(Object.keys(earlier).join())
    outputs(
      steps((s) => s.any({ a: 'a', x: 'x' }).step('b', 'b', { where }).step('c', 'c')),
      spell('xbcabc'),
    )
    expect([...seen]).toEqual(['x', 'a'])
  })

  test('a nearest gap passes over an event that fails where', () => {
    const rule = everyWay((s) =>
      s.step('a', 'a').step('b', 'b', { gap: 'nearest', where: (e) => e.at > 2 }),
    )
    draws(rule, '-abbb|', '---m-|', { m: 'a b@3' })
  })

  test("its gap overrides the sequence's", () => {
    const rule: Rule = sequence(
      (s) => s.step('a', 'a').step('b', 'b').step('c', 'c', { gap: 'any' }),
      { gap: 'strict' },
    )
    draws(rule, '-axbc-abxc|', '---------m|', { m: 'a@6 b@7 c@9' })
  })

  test('its within runs from the event before', () => {
    const rule = steps((s) => s.step('a', 'a').step('b', 'b').step('c', 'c', { within: 2 }))
    draws(rule, '-a--b-c-bc|', '---------m|', { m: 'a b@8 c@9' })
  })

  test('its within may be inclusive', () => {
    draws(
      steps((s) => s.step('a', 'a').step('b', 'b', { within: inclusive(2) })),
      '-a-b|',
      '---m|',
    )
  })
})

describe('an optional step', () => {
  test('binds if it can, and is otherwise absent', () => {
    const rule = steps((s) => s.step('a', 'a').step('b', 'b', { optional: true }).step('c', 'c'))
    const names = outputs(rule as Rule<{ events: object }>, spell('abcac')).map(({ events }) =>
      Object.keys(events),
    )
    expect(names).toEqual([
      ['a', 'b', 'c'],
      ['a', 'c'],
    ])
  })

  test('may come first', () => {
    const rule = steps((s) => s.step('a', 'a', { optional: true }).step('b', 'b'))
    draws(rule, '-b-ab|', '-m--n|', { m: 'b@1', n: 'a b@4' })
  })

  test('unbound, loses its gap and within', () => {
    const rule = steps((s) =>
      s.step('a', 'a').step('b', 'b', { optional: true, gap: 'strict', within: 2 }).step('c', 'c'),
    )
    draws(rule, '-axb-c|', '-----m|', { m: 'a c' })
  })

  test('unbound, lets the nots around it cover the whole gap', () => {
    const rule = steps((s) =>
      s.step('a', 'a').not('x').step('b', 'b', { optional: true }).step('c', 'c'),
    )
    draws(rule, '-axc-abxc|', '--------m|', { m: 'a@5 b c@8' })
  })
})

describe('many', () => {
  test('gives the whole list, and none of its suffixes', () => {
    draws(
      steps((s) => s.many('a', 'a').step('b', 'b')),
      '-aaab-b|',
      '----m--|',
      { m: { events: { a: 'a@1 a@2 a@3', b: 'b@4' } } },
    )
  })

  test('min waits for enough members', () => {
    draws(
      steps((s) => s.many('a', 'a', { min: 2 }).step('b', 'b')),
      '-ab-ab|',
      '-----m|',
      { m: 'a@1 a@4 b@5' },
    )
  })

  test('max leaves the rest for the next match', () => {
    draws(
      steps((s) => s.many('a', 'a', { max: 2 }).step('b', 'b')),
      '-aaabb|',
      '----mn|',
      { m: 'a@1 a@2 b@4', n: 'a@3 b@5' },
    )
  })

  test('min: 0 may bind an empty list', () => {
    const [match] = outputs(
      sequence((s) => s.many('a', 'a', { min: 0 }).step('b', 'b')),
      spell('b'),
    )
    expect(match!.events).toEqual({ a: [], b: { type: 'b', at: 0 } })
  })

  test('at the end, matches as soon as it has min members', () => {
    draws(
      steps((s) => s.many('a', 'a', { min: 2 })),
      '-aaaaa|',
      '--m-n-|',
      { m: 'a@1 a@2', n: 'a@3 a@4' },
    )
  })

  test.each([
    ['strict', '-----(pqrs)---|', ['a@1', 'a@3 a@4', 'a@3', 'a@4']],
    ['nearest', '-----(pqrstu)-|', ['a@1 a@3 a@4', 'a@1 a@3', 'a@1', 'a@3 a@4', 'a@3', 'a@4']],
    [
      'any',
      '-----(pqrstuv)|',
      ['a@1 a@3 a@4', 'a@1 a@3', 'a@1 a@4', 'a@1', 'a@3 a@4', 'a@3', 'a@4'],
    ],
  ] as const)('inner %s', (inner, expected, lists) => {
    const values = Object.fromEntries(lists.map((list, index) => ['pqrstuv'[index]!, `${list} b`]))
    draws(
      everyWay((s) => s.many('a', 'a', { inner }).step('b', 'b')),
      '-axaab--------|',
      expected,
      values,
    )
  })

  test('its gap leads to its first member', () => {
    const rule = steps((s) => s.step('a', 'a').many('b', 'b', { gap: 'strict' }).step('c', 'c'))
    draws(rule, '-axbc-abxbc|', '----------m|', { m: 'a@6 b@7 b@9 c@10' })
  })

  test('innerWithin limits each pause', () => {
    draws(
      steps((s) => s.many('a', 'a', { min: 3, innerWithin: 2 })),
      '-aa-aaa|',
      '------m|',
      { m: 'a@4 a@5 a@6' },
    )
  })

  test('until ends the list, but not the sequence', () => {
    draws(
      steps((s) => s.many('a', 'a', { until: 'x' }).step('b', 'b')),
      '-aaxab|',
      '-----m|',
      { m: 'a@1 a@2 b' },
    )
  })

  test('an until event is never a member', () => {
    draws(
      steps((s) => s.many('all', () => true, { min: 2, until: 'x' })),
      '-axbc|',
      '----m|',
      { m: 'b c' },
    )
  })

  test('where tests every member', () => {
    const rule = steps((s) =>
      s
        .step('a', 'a')
        .many('b', 'b', { where: (e, { a }) => (e.at - a.at) % 2 === 0 })
        .step('c', 'c'),
    )
    draws(rule, '-abbbbc|', '------m|', { m: 'a b@3 b@5 c' })
  })

  test('follows sees the members so far', () => {
    const rule = steps((s) =>
      s.many('rising', () => true, {
        min: 3,
        follows: (e, members) => e.type > members.at(-1)!.type,
      }),
    )
    draws(rule, '-bdce|', '----m|', { m: 'b d e' })
  })

  test('a later where sees the list', () => {
    const rule = steps((s) =>
      s.many('a', 'a').step('b', 'b', { where: (_, { a }) => a.length === 2 }),
    )
    draws(rule, '-aaab|', '----m|', { m: 'a@1 a@2 b' })
  })

  test.each(['nearest', 'strict', 'any'] as const)('binds 100,000 events, inner %s', (inner) => {
    const [match, ...others] = outputs(
      detect(
        sequence((s) => s.many('a', 'a', { inner }).step('b', 'b')),
        eventTime((e) => e.at),
      ),
      spell(`${'a'.repeat(100_000)}b`),
    )
    expect([match!.events.a.length, others.length]).toEqual([100_000, 0])
    expect(match!.events.a.every((e, index) => e.at === index)).toBe(true)
  })
})

describe('not', () => {
  test('forbids an event between its neighbours only', () => {
    draws(
      steps((s) => s.step('a', 'a').not('x').step('b', 'b')),
      '-axb-xabx|',
      '-------m-|',
      { m: 'a@6 b@7' },
    )
  })

  test('lets an event that also fits the next step bind it', () => {
    draws(
      steps((s) => s.step('a', 'a').not('b').step('b', 'b')),
      '-ab|',
      '--m|',
    )
  })

  test('where picks the beginnings that it ends', () => {
    const rule = steps((s) =>
      s
        .step('a', 'a')
        .not('x', { where: (e, { a }) => e.at - a.at === 2 })
        .step('b', 'b'),
    )
    draws(rule, '-aaxb|', '----m|', { m: 'a@2 b' })
  })

  test('notNext forbids only the very next event', () => {
    draws(
      steps((s) => s.step('a', 'a').notNext('x').step('b', 'b')),
      '-axb-ayxb|',
      '--------m|',
      { m: 'a@5 b@8' },
    )
  })

  test("at the end, matches at the first event's deadline", () => {
    const rule = steps((s) => s.step('a', 'a').step('b', 'b').not('x'), 4)
    draws(rule, '-ab--x-abx----|', '-----m--------|', {
      m: { events: 'a@1 b@2', start: 1, end: 5 },
    })
  })

  test('notNext at the end also waits for the deadline', () => {
    draws(
      steps((s) => s.step('a', 'a').notNext('x'), 3),
      '-ax-ayx--|',
      '-------m-|',
      { m: 'a@4' },
    )
  })

  test('at the end, reports nothing at completion', () => {
    draws(
      steps((s) => s.step('a', 'a').not('x'), 5),
      '-a-|',
      '---|',
    )
  })
})

describe('all', () => {
  test('takes its operands in any order, between the steps around it', () => {
    const rule = steps((s) => s.step('a', 'a').all({ b: 'b', c: 'c' }).step('d', 'd'))
    draws(rule, '-bacdbd|', '------m|', { m: 'a b@5 c d@6' })
  })

  test('its gap leads to its earliest event', () => {
    const rule = steps((s) => s.step('a', 'a').all({ b: 'b', c: 'c' }, { gap: 'strict' }))
    draws(rule, '-axbc-acxb|', '---------m|', { m: 'a@6 b@9 c@7' })
  })

  test('its within holds for every member', () => {
    const rule = steps((s) => s.step('a', 'a').all({ b: 'b', c: 'c' }, { within: 3 }))
    draws(rule, '-ab-c-acb|', '--------m|', { m: 'a@6 b@8 c@7' })
  })

  test('where sees the group and the earlier steps', () => {
    const rule = steps((s) =>
      s.step('a', 'a').all({ b: 'b', c: 'c' }, { where: ({ a, b, c }) => a.at + c.at === b.at }),
    )
    draws(rule, '-abcb|', '----m|', { m: 'a b@4 c' })
  })
})

describe('any', () => {
  test('binds exactly one operand', () => {
    const rule = steps((s) => s.step('a', 'a').any({ b: 'b', c: 'c' }))
    draws(rule, '-acb-ab|', '--m---n|', { m: 'a@1 c', n: 'a@5 b@6' })
  })

  test('prefers the operand declared first', () => {
    draws(
      steps((s) => s.any({ b: 'b', c: 'c' }).step('d', 'd')),
      '-cbdd|',
      '---mn|',
      { m: 'b d@3', n: 'c d@4' },
    )
  })
})

test('a builder can be shared, because no method changes it', () => {
  const rule = steps((s) => {
    const start = s.step('a', 'a')
    start.step('x', 'x')
    return start.step('b', 'b')
  })
  draws(rule, '-ab|', '--m|', { m: 'a b' })
})

test.each<[string, Build, string]>([
  ['no step', (s) => s, 'no steps'],
  ['a function that returns nothing', (() => {}) as never, "(s) => s.step('a', 'A')"],
  ['a leading not', (s) => s.not('x').step('a', 'a'), 'use absence'],
  ['a trailing not with no within', (s) => s.step('a', 'a').not('x'), 'Pass a finite within'],
  ['a trailing notNext with no within', (s) => s.step('a', 'a').notNext('x'), 'finite within'],
  [
    'an optional last step',
    (s) => s.step('a', 'a').step('b', 'b', { optional: true }),
    'must bind',
  ],
  [
    'a last list that may be empty',
    (s) => s.step('a', 'a').many('b', 'b', { min: 0 }),
    'must bind',
  ],
  ['a name used twice', (s) => s.step('a', 'a').all({ a: 'b' }), 'its own name'],
  [
    'max under min',
    (s) => s.many('a', 'a', { min: 3, max: 2 }),
    'max is 2. Write a whole number, 3 or more',
  ],
  [
    "a list's option on a step",
    (s) => s.step('a', 'a', { min: 2 } as never),
    'step a: an option is "min"',
  ],
  [
    'a negative limit',
    (s) => s.step('a', 'a').step('b', 'b', { within: -1 }),
    'step b: within is -1',
  ],
  ['an empty group', (s) => s.any({}), 'Pass named operands'],
])('refuses %s', (_, build, message) => {
  refuses(() => steps(build), message)
})
