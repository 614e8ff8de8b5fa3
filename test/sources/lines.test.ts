import fc from 'fast-check'
import { expect, it } from 'vitest'
import { LineSplitter, type Line } from '../../src/sources/lines.js'

it('gives each line its text, number and byte offset, however the bytes are cut', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '温', '🔥'), maxLength: 8 })
  const rows = fc.array(fc.tuple(text, fc.constantFrom('\n', '\r\n', '\r')))
  fc.assert(
    fc.property(rows, fc.integer({ min: 1, max: 20 }), (rows, size) => {
      fc.pre(rows.every(([text, end], i) => text + end !== '\n' || rows[i - 1]?.[1] !== '\r'))
      const bytes = Buffer.from(rows.flat().join(''))
      const lines: Line[] = []
      const splitter = new LineSplitter(10, (line) => lines.push(line))
      for (let at = 0; at < bytes.length; at += size) splitter.write(bytes.subarray(at, at + size))
      splitter.end()
      expect(lines).toEqual(
        rows.map(([text], i) => ({
          text: text.length > 10 ? expect.any(String) : text,
          cut: text.length > 10,
          line: i + 1,
          offset: Buffer.byteLength(rows.slice(0, i).flat().join('')),
        })),
      )
    }),
    { seed: 1, numRuns: 500 },
  )
})
