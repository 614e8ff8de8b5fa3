/**
 * What every kind of window shares. A kind decides only when windows open and close, and which
 * events they take.
 */
import { Deadlines, type Timer } from '../engine/deadlines.js'
import type { Description } from '../engine/description.js'
import type { CloseReason, Machine, Outlet, Site } from '../engine/machine.js'
import { type Context, context } from '../engine/operator.js'
import type { Scope } from '../engine/trace.js'

/** A window whose end is known from the start. The end is outside it. */
export interface TimeWindow {
  readonly start: number
  readonly end: number
}

/** A window that events end. Only a match emitted at its close knows the `end`. */
export interface OpenEndedWindow {
  readonly start: number
  readonly end?: number
}

export interface WindowsState extends Scope {
  /** Oldest first. */
  readonly frames: Frame[]
}

/** One open window. */
export interface Frame extends Scope {
  readonly parent: WindowsState
  /** Replaced, never changed, because emitted matches share it. */
  window: OpenEndedWindow
  inner: Scope
  end: Timer | undefined
  /** How many events the kind has counted in it. */
  count: number
}

export interface WindowsHooks {
  /** What a window does when its end comes by time. Default: `'window'`. */
  readonly atExpiry?: CloseReason
  /** Called when a deadline has changed an instance. */
  readonly settle?: (state: WindowsState) => void
}

/** Runs one instance of a rule in each open window. */
export class Windows {
  readonly inner: Machine
  readonly #site: Site
  readonly #ends: Deadlines<WindowsState, Frame>

  constructor(site: Site, rule: Description, { atExpiry = 'window', settle }: WindowsHooks = {}) {
    const { out } = site
    const outlet: Outlet<Frame> = {
      emit(frame, value, stamp): void {
        stamp.window ??= frame.window
        out.emit(frame.parent.parent, value, stamp)
      },
      settle(frame): void {
        settle?.(frame.parent)
        out.settle(frame.parent.parent)
      },
    }
    this.#site = site
    this.inner = rule.compile({ ...site, out: outlet })
    this.#ends = new Deadlines(site, 'window', (state, at, frame) => {
      this.close(frame, atExpiry, at)
      settle?.(state)
    })
  }

  /** Opens a window that lasts `until`, or reports `cause` if there is no room for one. */
  open(
    state: WindowsState,
    window: OpenEndedWindow,
    time: number,
    cause: unknown,
    until = Infinity,
    inclusive = false,
  ): Frame | undefined {
    if (!this.#site.budget.add('windows', cause)) return undefined
    const frame: Frame = { parent: state, window, inner: state, end: undefined, count: 0 }
    state.frames.push(frame)
    this.#site.trace?.(frame, { kind: 'window-opened' })
    // Set before any deadline inside, so that one exactly on the end falls outside.
    this.endAt(frame, until, inclusive)
    frame.inner = this.inner.create(frame, time)
    return frame
  }

  endAt(frame: Frame, time: number, inclusive: boolean): void {
    this.#ends.cancel(frame.end)
    frame.end = this.#ends.set(frame.parent, time, inclusive, frame)
  }

  /** Hands the event to every open window. */
  deliver(state: WindowsState, event: unknown, time: number): void {
    if (state.frames.length === 0) this.#site.trace?.(state, { kind: 'outside', event })
    for (const frame of state.frames) this.inner.onEvent(frame.inner, event, time)
  }

  close(frame: Frame, reason: CloseReason, time: number): void {
    const { frames } = frame.parent
    if (frames[0] === frame) frames.shift()
    else frames.splice(frames.indexOf(frame), 1)
    this.#finish(frame, reason, time)
  }

  closeAll(state: WindowsState, reason: CloseReason, time: number): void {
    for (const frame of state.frames.splice(0)) this.#finish(frame, reason, time)
  }

  /** Lets go of windows whose instances are all idle. They are not over, so nothing is traced. */
  release(state: WindowsState): void {
    this.#site.budget.windows -= state.frames.length
    for (let frame; (frame = state.frames.pop());) this.#ends.cancel(frame.end)
  }

  #finish(frame: Frame, reason: CloseReason, time: number): void {
    const isOver = reason === 'window'
    this.#ends.cancel(frame.end)
    this.#site.budget.windows--
    if (isOver && frame.window.end !== time) frame.window = { ...frame.window, end: time }
    this.#site.trace?.(frame, { kind: isOver ? 'window-closed' : 'window-discarded' })
    this.inner.close(frame.inner, isOver ? 'window' : 'discard', time)
  }
}

/** The machine of a kind whose windows only events open, so that it is idle whenever none is. */
export function openedByEvents(
  windows: Windows,
  onEvent: Machine<WindowsState>['onEvent'],
): Machine<WindowsState> {
  return {
    reportsWhenEmpty: false,
    create: (parent) => ({ parent, frames: [] }),
    onEvent,
    close: (state, reason, time) => windows.closeAll(state, reason, time),
    isIdle: (state) => state.frames.length === 0,
  }
}

export function windowContext<E, Window>(
  name: string,
  options: unknown,
  compile: (site: Site, rule: Description) => Machine,
): Context<E, { readonly window: Window }> {
  return context(name, options, compile, () => ({ windowed: true }))
}
