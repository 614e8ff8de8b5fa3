/**
 * Where rules are operands, one event can be in many slots: in its own, in those of the matches that
 * cover it, and in those of the rules that made them. They all share its *origin*, which tells one
 * occurrence from another even if the source sends the same value twice.
 */

/** One event, as one instance of a pattern received it. */
export interface Origin {
  seq: number
  /** Whether a leading `not` forbids a candidate to begin with it. */
  readonly isBarred: boolean
  /** The same event in the pattern that this one is an operand of. */
  readonly outer: Origin | undefined
  /** How many more matches may use it up. */
  usesLeft: number
  /** Whether it has been in a match or a timeout. */
  reported?: boolean
}

/** What a `sequence` or `conjunction` shares with the pattern that it is an operand of. */
export interface Enclosing {
  /** The event that is being handed to the operands, if one is, and its origin there. */
  event?: unknown
  origin?: Origin | undefined
  /** The `events` of the match that is on its way out of an operand, and what it covers. */
  leaving?: readonly [events: object, covers: Origin[]] | undefined
}

/** Whether this pattern, or one around it, has consumed the event. */
export function isConsumed(origin: Origin | undefined): boolean {
  return !!origin && (origin.usesLeft < 1 || isConsumed(origin.outer))
}

/** Notes that the events have been in a match, which may have used them up once more. */
export function useUp(origins: readonly Origin[], consumes: boolean): void {
  for (const origin of origins) {
    origin.reported = true
    if (consumes) origin.usesLeft--
  }
}
