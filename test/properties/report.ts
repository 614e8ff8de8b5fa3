import fc from 'fast-check'
import type { Event, Rule } from '../oracle/rule.js'

/** A counterexample on two short lines: the rule, then each event as `id:type,v,key@time`. */
export function printable(rule: Rule, events: Event[]): string {
  const text = fc
    .stringify(rule)
    .replace(/"\w+":undefined,?/g, '')
    .replaceAll('"', '')
  return `${text}\n${events.map((e) => `${e.id}:${e.type},${e.v},${e.key}@${e.at}`).join(' ')}\n`
}
