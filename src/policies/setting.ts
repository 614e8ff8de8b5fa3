import type { OperatorFunction } from 'rxjs'
import { refuse } from '../engine/errors.js'
import type { Settings } from '../engine/machine.js'
import { wrapper } from '../engine/operator.js'

/** Makes a policy that only records a setting, for the rule's machines to follow. */
export function setting<Name extends keyof Settings>(
  name: Name,
  options: unknown,
  value: Settings[Name],
): <E, B>(rule: unknown) => OperatorFunction<E, B> {
  return wrapper(name, options, (inner) => {
    if (inner.context) {
      refuse(`${name} comes after ${inner.context}. Move it before every context.`)
    }
    if (name !== 'limits' && !inner.policies?.includes(name)) {
      refuse(
        inner.inner.length > 0 && !inner.policies
          ? `${name} comes after ${inner.name}. Move it directly after a pattern that takes it.`
          : `${name} does not apply to ${inner.name}. Remove it.`,
      )
    }
    if (name in inner.settings) refuse(`${name} is applied twice. Write one, with all its options.`)
    const settings = { ...inner.settings, [name]: value }
    inner.check?.(settings, false)
    return { settings }
  })
}
