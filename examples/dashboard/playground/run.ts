import { diagram } from 'rxjs-cep/testing'
import type { Choices } from './choices.js'
import { compose, readsDigits } from './compose.js'
import { toRule } from './evaluate.js'
import { warnOfNoDigits, warnOfWait } from './marbles.js'
import { explainFailure, tally, warnOfUnfinished } from './sentences.js'
import { findUnfinished } from './unfinished.js'

/** What the page shows of a run. A run that fails midway has both a diagram and an error. */
export interface Outcome {
  readonly svg?: string
  readonly count?: string
  readonly warnings?: readonly string[]
  readonly error?: string
}

export function run(choices: Choices): Outcome {
  try {
    const program = compose(choices)
    const { steps, marbles, values = {} } = program
    const rule = toRule(steps)
    const { svg, outputs, error } = diagram(rule, marbles, { values })
    const count = tally(outputs.map(([, output]) => output))
    if (error !== undefined) {
      const before = outputs.length > 0 ? `${count} before the error` : 'Failed'
      return { svg, count: before, error: explainFailure(error) }
    }
    const warnings = [
      warnOfWait(marbles),
      readsDigits(choices) ? warnOfNoDigits(marbles) : undefined,
      warnOfUnfinished(findUnfinished(rule, program)),
    ]
    return { svg, count, warnings: warnings.filter((warning) => warning !== undefined) }
  } catch (error) {
    return { error: explainFailure(error) }
  }
}
