import type { Choices } from './choices.js'

interface Example {
  readonly title: string
  readonly story: string
  /** What differs from the defaults. */
  readonly choices: Partial<Choices>
}

export const EXAMPLES: readonly Example[] = [
  {
    title: 'Ask and answer',
    story: 'Each request (a) is paired with the next free answer (b) that comes within 8 ms.',
    choices: {},
  },
  {
    title: 'Late delivery',
    story:
      'An order (a) is late when no delivery (b) follows within 8 ms. The second delivery comes too late.',
    choices: { marbles: '-a---b-a----------b|', pattern: 'absence' },
  },
  {
    title: 'Flapping',
    story:
      'A pump goes on (a) and off (b) three times within 12 ms. Each cycle is a nested sequence.',
    choices: { marbles: '-a-b--------a-b-ab--a-b--|', pattern: 'cycles', limit: '12' },
  },
  {
    title: 'V shape',
    story: 'A price falls and then rises. The match waits until the rise is over.',
    choices: {
      marbles: '-7-5-2-4-8-6-6-3-9-|',
      pattern: 'rows',
      rows: 'start down+ up+',
      limit: '20',
    },
  },
  {
    title: 'Moving total',
    story:
      'The count and sum of the last 5 ms change when a reading arrives, and when it ages out. A reading that ages out is reported 1 ms later.',
    choices: { marbles: '-3-5-------2-------|', pattern: 'rolling', limit: '5' },
  },
  {
    title: 'Life of an alarm',
    story:
      'A door opens (a) and shuts (b). The first time it shuts within 5 ms, and the second time it stays open too long.',
    choices: { marbles: '-a--b--a-------b-|', pattern: 'sustained', limit: '5', emit: 'lifecycle' },
  },
  {
    title: 'Last of each window',
    story: 'The rule waits for each window to close, and then reports its last pair.',
    choices: {
      marbles: '-ab-a-b----a-ab-b----|',
      context: 'tumbling',
      select: 'last',
      deferred: 'on',
    },
  },
]
