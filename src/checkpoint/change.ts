/** How a rule differs from the one whose state it is given. */
import type { Json, Layer, Outline } from './outline.js'

export interface Change {
  /** What differs in the shape, as the end of a sentence. If anything does, the state doesn't fit. */
  readonly difference: string | undefined
  /** Whether any number differs, apart from those of the rules inside a network or chain. */
  readonly hasOtherNumbers: boolean
  /** By id, the rules of a network or chain that both have. */
  readonly members: ReadonlyMap<string, Change>
  readonly added: readonly string[]
  readonly removed: readonly string[]
}

export function compare(saved: Outline, present: Outline): Change {
  const difference = differenceIn(saved.layers, present.layers)
  const before = new Map(saved.members.map((member) => [member.id, member]))
  const members = new Map<string, Change>()
  for (const member of difference ? [] : present.members) {
    const earlier = before.get(member.id)
    if (!earlier) continue
    const change = compare(earlier, member)
    const [was, is] = [earlier, member].map(({ reads }) => reads.join(' and '))
    const rewired = was === is ? undefined : `it read ${was}, and now reads ${is}`
    members.set(member.id, { ...change, difference: change.difference ?? rewired })
  }
  const numbersOf = ({ layers }: Outline): Json[] => layers.map(({ numbers }) => numbers)
  return {
    difference,
    hasOtherNumbers: !isSame(numbersOf(saved), numbersOf(present)),
    members,
    added: present.members.map(({ id }) => id).filter((id) => !before.has(id)),
    removed: [...before.keys()].filter((id) => !present.members.some((one) => one.id === id)),
  }
}

/** The first difference in shape, in the rule or in any rule inside it. */
export function firstDifference({ difference, members }: Change): string | undefined {
  if (difference) return difference
  for (const [id, member] of members) {
    const inner = firstDifference(member)
    if (inner) return `in rule ${JSON.stringify(id)}, ${inner}`
  }
  return undefined
}

export function isUnchanged(change: Change): boolean {
  const { difference, hasOtherNumbers, members, added, removed } = change
  const isSameHere = !difference && !hasOtherNumbers && added.length + removed.length === 0
  return isSameHere && [...members.values()].every(isUnchanged)
}

function differenceIn(saved: readonly Layer[], present: readonly Layer[]): string | undefined {
  for (let index = 0; index < Math.max(saved.length, present.length); index++) {
    const [was, is] = [saved[index], present[index]]
    if (was?.name !== is?.name) {
      return `it had ${was?.name ?? 'nothing'} where it now has ${is?.name ?? 'nothing'}`
    }
    const inner = differenceAt(was!.name, was!.shape, is!.shape)
    if (inner) return inner
  }
  return undefined
}

function differenceAt(
  path: string,
  was: Json | undefined,
  is: Json | undefined,
): string | undefined {
  if (isSame(was, is)) return undefined
  if (was && is && typeof was === 'object' && typeof is === 'object') {
    for (const field of new Set([...Object.keys(was), ...Object.keys(is)])) {
      const inner = differenceAt(`${path}.${field}`, was[field as never], is[field as never])
      if (inner) return inner
    }
  }
  return `${path} was ${JSON.stringify(was) ?? 'not set'}, and is now ${JSON.stringify(is) ?? 'not set'}`
}

function isSame(a: Json | undefined, b: Json | undefined): boolean {
  return JSON.stringify(a) === JSON.stringify(b)
}
