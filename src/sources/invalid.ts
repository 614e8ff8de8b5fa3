import { reject, type Handler } from '../engine/errors.js'
import { checkOptions, toFunction } from '../engine/options.js'

/** The default limit on a line or message, in characters. */
export const MAX_LENGTH = 2 ** 20

/** Checks the options of a source: `known` are its own, and those named `on…` must be functions. */
export function checkSourceOptions(options: object, source: string, known: string): void {
  checkOptions(options, source, `${known} onInvalid`.trim())
  for (const [name, value] of Object.entries(options)) {
    if (/^on[A-Z]/.test(name) && value !== undefined) toFunction(value, `${source}: ${name}`)
  }
}

/** Hands unusable input to `onInvalid`, or throws an error that suggests it. */
export function rejectInput<I>(onInvalid: Handler<I> | undefined, why: string, input: I): void {
  const advice = onInvalid ? '' : ' To skip such input and go on, pass onInvalid.'
  reject(onInvalid, 'invalid', why + advice, input)
}
