import { Claim } from './claim.js'
import { Partition, type Shift } from './partition.js'
import type { Lag } from './reports.js'

/** Keeps a worker at its share of the partitions. Every worker works out the shares alike, from the leases. */
export class Balancer {
  readonly #held = new Map<number, { partition: Partition; over: Promise<void> }>()

  constructor(
    private readonly shift: Shift,
    private readonly fail: (error: unknown) => void,
  ) {}

  async balance(): Promise<void> {
    const { deployment, lease, stopping } = this.shift
    const { partitions } = deployment
    const workers = await lease.holders()
    const rank = workers.indexOf(lease.worker)
    if (rank < 0) return
    const each = Math.floor(partitions / workers.length)
    const spare = partitions % workers.length
    const share = each + (rank < spare ? 1 : 0)

    const kept = this.#partitions().filter((partition) => !partition.isLeaving)
    for (const partition of kept.slice(share)) partition.leave()
    // Workers begin their search at different places, so that they seldom reach for the same one.
    const first = rank * each + Math.min(rank, spare)
    for (let step = 0, wanted = share - kept.length; step < partitions && wanted > 0; step++) {
      const at = (first + step) % partitions
      if (this.#held.has(at) || !(await Claim.find(deployment, lease, at))) continue
      if (stopping.aborted) return
      const partition = new Partition(this.shift, at)
      const over = partition
        .run()
        .catch(this.fail)
        .then(() => void this.#held.delete(at))
      this.#held.set(at, { partition, over })
      wanted--
    }
  }

  lag(): Lag[] {
    return this.#partitions()
      .flatMap((partition) => partition.lag())
      .sort((a, b) => a.partition - b.partition)
  }

  async leaveAll(): Promise<void> {
    for (const partition of this.#partitions()) partition.leave()
    await Promise.all(Array.from(this.#held.values(), ({ over }) => over))
  }

  #partitions(): Partition[] {
    return Array.from(this.#held.values(), ({ partition }) => partition)
  }
}
