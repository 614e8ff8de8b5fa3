/** The rules on which the engine is known to depart from the manual. Each has a case in the test beside this. */
import { isNegation, type Rule } from '../oracle/rule.js'
import { hasStepTimeouts, linksOf } from './lines.js'

const hasMovingEnd = ({ contexts }: Rule) =>
  contexts.some((c) => c.kind === 'session' || (c.kind === 'event' && c.onReopen === 'extend'))

const endsInNot = ({ elements }: Rule) => isNegation(elements.at(-1)!)

export function mayMeetKnownFault(rule: Rule): boolean {
  const links = linksOf(rule)
  return links.some((link, stage) => {
    if ((link.emit ?? 'matches') === 'matches') return false
    if (link.elements.some((e) => e.within === 0 || e.innerWithin === 0)) return true
    if (link.within === 0 && (endsInNot(link) || stage > 0)) return true
    return hasStepTimeouts(link) && (endsInNot(link) || links.some(hasMovingEnd))
  })
}
