import { BehaviorSubject } from 'rxjs'
import { byId, h, setText } from '../../shared/dom.js'
import type { Board } from '../board.js'

const SPEEDS = {
  'Real time': 1,
  '1 min a second': 60,
  '10 min a second': 600,
  '1 hour a second': 3600,
  '3 hours a second': 10_800,
  '6 hours a second': 21_600,
  '1 day a second': 86_400,
  'No waiting': Infinity,
}

/** Play, pause, restart and speed, for a recording. */
export class Transport {
  /** For `replay`: 0 while paused. */
  readonly speed = new BehaviorSubject(0)
  readonly #choice = byId<HTMLSelectElement>('speed')
  #hasEnded = false

  constructor(restart: () => void) {
    const options = Object.entries(SPEEDS).map(([name, value]) => h('option', { value }, name))
    this.#choice.append(...options)
    this.#choice.value = `${SPEEDS['3 hours a second']}`
    this.#choice.addEventListener('change', () => this.speed.value > 0 && this.play())
    byId('restart').addEventListener('click', restart)
    byId('play').addEventListener('click', () => {
      if (this.#hasEnded) restart()
      else if (this.speed.value > 0) this.speed.next(0)
      else this.play()
    })
  }

  play(atOnce = false): void {
    this.speed.next(atOnce ? Infinity : +this.#choice.value)
  }

  render({ feed: { period }, now, hasEnded }: Board): void {
    byId('transport').hidden = !period
    if (!period) return
    this.#hasEnded = hasEnded
    setText(byId('play'), this.#hasEnded ? 'Replay' : this.speed.value > 0 ? 'Pause' : 'Play')
    byId<HTMLProgressElement>('progress').value = this.#hasEnded
      ? 1
      : (now - period.from) / (period.to - period.from || 1)
  }
}
