// Exists only for the compiler: a private member can't be imitated by shape, and a spread drops it.
declare class Own {
  // oxlint-disable-next-line no-unused-private-class-members
  private readonly own: never
}

/** A situation that a pattern found. It is plain data, with times in milliseconds. */
export interface Match<Events = unknown> extends Own {
  /** The events behind it, by operand name. */
  readonly events: Events
  /** When the situation began. */
  readonly start: number
  /** The time of its last event, or of the deadline that decided it. */
  readonly end: number
  /** When it occurs as an event of its own: `end`, unless `occursAt` says otherwise. */
  readonly time: number
  /** The clock when it was emitted. */
  readonly detectedAt: number
}

/** Adds a context's field to the library's own matches and a network's outputs, unless an inner context already did. */
export type Annotated<Output, Field> = Output extends
  Own | { readonly rule: string; readonly event: unknown; readonly time: number }
  ? keyof Field extends keyof Output
    ? Output
    : Output & Field
  : Output

/**
 * What travels beside every output on its way out of a rule. Contexts annotate the stamp; when
 * the output is a match, the two are the same object.
 */
export interface Stamp {
  events: unknown
  start: number
  end: number
  time: number
  detectedAt: number
  key?: unknown
  window?: unknown
  [annotation: string]: unknown
}
