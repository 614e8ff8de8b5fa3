/**
 * Lets whoever stores an event put off its acknowledgement to the broker. RxJS hands on nothing but
 * the event, and operators may replace that, so the offer stands here while the event is emitted.
 */

/** Says whether the event was stored. If it was not, the broker is not acknowledged. */
export type Settle = (stored: boolean) => void

let offer: (() => Settle) | undefined

/** Runs `emit`, during which `holdAcknowledgement` calls `hold`. */
export function offerAcknowledgement(hold: (() => Settle) | undefined, emit: () => void): void {
  const outer = offer
  offer = hold
  try {
    emit()
  } finally {
    offer = outer
  }
}

/** Puts off the acknowledgement of the event being emitted, if its source can wait. */
export function holdAcknowledgement(): Settle | undefined {
  return offer?.()
}
