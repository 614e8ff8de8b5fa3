import { expect, it } from 'vitest'
import { runExample } from '../support/run-example.js'

it('a pizza not delivered within 40 minutes of its order', () => {
  expect(runExample('pizza.ts')).toEqual(['18:45 order 2 is free', '18:50 order 3 is free'])
})

it('a customer with no transaction over 10,000 in a working day, even with no events at all', () => {
  expect(runExample('customers.ts')).toEqual([
    'C-2 made no major transaction',
    'C-3 made no major transaction',
    'C-4 made no major transaction',
  ])
})

it.each([
  { args: [], listed: 3 },
  { args: ['--all'], listed: 90 },
])('npm start counts the 90 swarms, and lists $listed with $args', ({ args, listed }) => {
  const lines = runExample('earthquakes/main.ts', ...args)
  expect(lines.filter((line) => line.startsWith('90 swarms'))).toHaveLength(1)
  expect(lines.filter((line) => line.includes('4 quakes in'))).toHaveLength(listed)
})
