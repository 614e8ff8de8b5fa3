import type { Run } from '../../engine/run.js'
import { INCLUSIVE_RANK, type Timer } from '../../engine/scheduler.js'

/** Makes the deadlines that a change has put before `time` due then, in the order that they had. */
export function bringForward(run: Run, time: number): void {
  if (run.due >= time) return
  const timers = run.timers.items() as { -readonly [Field in keyof Timer]: Timer[Field] }[]
  const isOverdue = ({ at }: Timer): boolean => at < time
  const others = timers.filter((timer) => !isOverdue(timer))
  const overdue = timers.filter((timer) => isOverdue(timer) && timer.state)
  overdue.sort((a, b) => a.at - b.at || a.rank - b.rank || a.order - b.order)
  for (const [index, timer] of overdue.entries()) {
    timer.at = time
    timer.rank %= INCLUSIVE_RANK
    timer.order = index - overdue.length
  }
  run.timers.reset(overdue.concat(others) as Timer[])
}
