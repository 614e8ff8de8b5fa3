import { Window } from 'happy-dom'
import { filter, interval, map } from 'rxjs'
import * as cep from 'rxjs-cep'
import { diagram, type Marble } from 'rxjs-cep/testing'
import { describe, expect, test } from 'vitest'

const { detect } = cep
const pair = cep.sequence<Marble, { a: 'a'; b: 'b' }>({ a: 'a', b: 'b' })
const anyA = cep.sometimes<Marble>({ when: 'a' })
const lines = (text: string) => text.split('\n')

describe('as text', () => {
  test('marks the events of each match', () => {
    expect(lines(diagram(pair, '-a-a-b-b|').text)).toEqual([
      'source  -a-a-b-b|',
      'output  -----1-2|',
      '  1      a---b',
      '  2        a---b',
    ])
  })

  test('names outputs by letter where the events are digits', () => {
    const rule = cep.sequence<Marble, { a: '3'; b: '7' }>({ a: '3', b: '7' })
    expect(lines(diagram(rule, '3-7').text)).toEqual(['source  3-7', 'output  --A', '  A     3-7'])
  })

  test('marks them for a derived output too', () => {
    const rule = detect(
      pair,
      cep.derive(() => 'hit'),
    )
    expect(lines(diagram(rule, 'a-b').text).at(-1)).toBe('  1     a-b  "hit"')
  })

  test("names the rows of a row pattern's match", () => {
    const rule = cep.matchRecognize({ pattern: 'low+ high', define: { low: 'a', high: 'b' } })
    expect(lines(diagram(rule, 'aab').text).at(-1)).toBe('  1     aab  low low high')
  })

  test('draws windows, in lanes where they touch', () => {
    expect(lines(diagram(detect(anyA, cep.tumblingWindow({ size: 4 })), '-a---b-').text)).toEqual([
      'source  -a---b-',
      'window  [===)',
      'window      [==',
      'output  ----1--',
      '  1      a       count 1',
    ])
  })

  test('ends a window that was let go while idle', () => {
    const rule = detect(
      pair,
      cep.tumblingWindow({ size: 6 }),
      cep.partitionBy(() => 7),
    )
    const windows = lines(diagram(rule, 'ab-ab---|').text).filter((line) =>
      line.startsWith('window'),
    )
    expect(windows).toEqual(['window 7  [=====)'])
  })

  test('draws a window when it was opened and closed, where event time is not arrival', () => {
    const rule = detect(
      anyA,
      cep.tumblingWindow({ size: 1000 }),
      cep.eventTime((e) => e.at),
    )
    const { text } = diagram(rule, [
      [1, { type: 'a', at: 5500 }],
      [4, { type: 'a', at: 6500 }],
    ])
    expect(lines(text)[1]).toBe('window   [==)')
  })

  test('gives long runs a ruler, and events a legend', () => {
    const rule = cep.absence<{ type: string }>({
      after: 'ordered',
      missing: 'opened',
      within: '40m',
    })
    const { text } = diagram(
      rule,
      [
        [0, { type: 'ordered' }],
        ['1h', { type: 'opened' }],
      ],
      { until: '2h' },
    )
    expect(lines(text)).toEqual([
      'time    0   40min  1h  2h',
      'source  o----------p---|',
      'output  ----1----------|',
      '  1     o',
      'o = ordered',
      'p = opened',
    ])
  })

  test('draws plain operators and errors', () => {
    expect(
      lines(
        diagram(
          filter((e: Marble) => e.type === 'b'),
          'ab|',
        ).text,
      ),
    ).toEqual(['source  ab|', 'output  -b|'])
    const error = new Error('boom')
    const failed = diagram(
      map(() => {
        throw error
      }),
      '-a-|',
    )
    expect(lines(failed.text)).toEqual(['source  -a-|', 'output  -#', '# = Error: boom'])
    expect(failed.error).toBe(error)
  })
})

describe('as SVG', () => {
  const parse = (svg: string) => new new Window().DOMParser().parseFromString(svg, 'image/svg+xml')

  test("puts a match's events under the source's, and its window around them", () => {
    const image = parse(diagram(detect(pair, cep.fixedWindow({ from: 2, to: 7 })), 'a--a-b--|').svg)
    const beads = Array.from(image.querySelectorAll('circle'), (circle) => ({
      mark: circle.nextElementSibling!.textContent,
      x: Number(circle.getAttribute('cx')),
    }))
    const [early, a, b, ...match] = beads
    expect(match).toEqual([{ mark: '1', x: b!.x }, a, b])
    const [x, width] = ['x', 'width'].map((name) =>
      Number(image.querySelector('rect')!.getAttribute(name)),
    )
    const order = [early!.x, x!, a!.x, b!.x, x! + width!]
    expect(order).toEqual([...new Set(order)].sort((p, q) => p - q))
  })

  test('draws the steps of an alarm that raise nothing as rings', () => {
    const rule = cep.sustained<Marble>({ when: 'a', until: 'b', for: 3, emit: 'lifecycle' })
    const outputs = Array.from(parse(diagram(rule, 'ab-a----b|').svg).querySelectorAll('circle'))
      .filter((circle) => /\d/.test(circle.nextElementSibling!.textContent))
      .map((circle) => (circle.getAttribute('fill') === 'none' ? 'ring' : 'disc'))
    // Pending and cancelled; then pending, raised and cleared.
    expect(outputs).toEqual(['ring', 'ring', 'ring', 'disc', 'ring'])
  })

  test("keeps users' text as text, and has no style or script", () => {
    const text = `<b id="x">&'\u0000`
    const rule = detect(
      anyA,
      cep.tumblingWindow({ size: 3 }),
      cep.partitionBy(() => text),
    )
    const { svg } = diagram(rule, 'a<&-|', { title: text, label: () => text })
    const elements = Array.from(parse(svg).querySelectorAll('*'))
    expect(new Set(elements.map(({ localName }) => localName))).toEqual(
      new Set(['svg', 'title', 'desc', 'path', 'text', 'circle', 'rect']),
    )
    expect(elements.map(({ textContent }) => textContent)).toContain(`<b id="x">&' `)
    expect(svg).not.toMatch(/style|\sid="/)
    expect(svg).not.toContain('\u0000')
  })

  test.each(['', '|', '#', '(a|)', '😀-a'])('has real coordinates for %j', (source) => {
    expect(diagram(pair, source).svg).not.toMatch(/NaN|undefined|Infinity/)
  })
})

test('returns the outputs', () => {
  expect(diagram(pair, 'a 1s b').outputs).toMatchObject([[1001, { start: 0, end: 1001 }]])
})

test('refuses a diagram that is malformed or too large', () => {
  expect(() => diagram(pair, '-(ab')).toThrow("Close each '('")
  expect(() => diagram(pair, 'a|b')).toThrow('after its end')
  expect(() => diagram(pair, '-'.repeat(2001))).toThrow('over 2000 characters')
  expect(() => diagram(pair, 'a'.repeat(501))).toThrow('more than 500 events')
  expect(() => diagram(() => interval(1), 'a 9999m b')).toThrow('more than 500 outputs')
  const empties = detect(
    cep.absence<Marble>({ missing: 'a' }),
    cep.maxMatches(0),
    cep.tumblingWindow({ size: 1 }),
  )
  expect(() => diagram(empties, 'a 9999m b')).toThrow('more than 500 windows')
})
