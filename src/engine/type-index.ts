/**
 * Finds an event's type in a short list. The first three are fields, because a loop over an array
 * costs several times as much, and this is done for every event.
 */
export class TypeIndex {
  private readonly first: string
  private readonly second: string
  private readonly third: string
  private readonly hasMore: boolean

  constructor(private readonly types: readonly string[]) {
    this.first = types[0]!
    this.second = types[1] ?? this.first
    this.third = types[2] ?? this.first
    this.hasMore = types.length > 3
  }

  /** The first place of the event's type in the list, or -1. */
  of(event: unknown): number {
    const type = (event as { type?: string } | undefined)?.type
    if (type === this.first) return 0
    if (type === this.second) return 1
    if (type === this.third) return 2
    return this.hasMore === true ? this.types.indexOf(type!) : -1
  }
}
