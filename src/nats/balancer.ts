import { Claim } from './claim.js'
import { readEntries } from './entry.js'
import { generationOf, workersOf } from './lease.js'
import { Partition, type Shift } from './partition.js'
import type { Lag } from './reports.js'

interface Share {
  readonly share: number
  /** Workers begin their search at different places, so that they seldom reach for the same partition. */
  readonly first: number
}

/** Keeps a worker at its share of the partitions. Every worker works out the shares alike, from the leases. */
export class Balancer {
  readonly #held = new Map<number, { partition: Partition; over: Promise<void> }>()
  /** The partitions that have been reported as upgraded, with no worker left that may run them. */
  readonly #stranded = new Set<number>()

  constructor(
    private readonly shift: Shift,
    private readonly fail: (error: unknown) => void,
  ) {}

  async balance(): Promise<void> {
    const { deployment, lease, stopping } = this.shift
    const { partitions } = deployment
    const workers = await workersOf(deployment)
    if (!workers.includes(lease.worker)) return
    const isNewest = workers.every((worker) => generationOf(worker) <= lease.generation)
    const { first, share } = isNewest
      ? await this.#shareOfNewest(workers)
      : shareOf(partitions, workers, lease.worker)

    const kept = this.#partitions().filter((partition) => !partition.isLeaving)
    for (const partition of kept.slice(share)) partition.leave()
    for (let step = 0, wanted = share - kept.length; step < partitions && wanted > 0; step++) {
      const at = (first + step) % partitions
      if (this.#held.has(at)) continue
      const standing = await (await Claim.find(deployment, at)).standingFor(lease)
      this.#noteStranded(at, standing === 'upgraded' && isNewest)
      if (standing !== 'free') continue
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

  /** Older workers can't take an upgraded partition, so the newest share all that those don't hold. */
  async #shareOfNewest(workers: readonly string[]): Promise<Share> {
    const { deployment, lease } = this.shift
    const peers = workers.filter((worker) => generationOf(worker) === lease.generation)
    const older = new Set<string | null>(workers.filter((worker) => !peers.includes(worker)))
    const entries = older.size > 0 ? await readEntries(deployment) : []
    const taken = entries.filter(({ holder }) => older.has(holder)).length
    return shareOf(deployment.partitions - taken, peers, lease.worker)
  }

  #noteStranded(partition: number, isStranded: boolean): void {
    if (!isStranded) return void this.#stranded.delete(partition)
    if (!this.#stranded.has(partition)) this.shift.report({ kind: 'outdated', partition })
    this.#stranded.add(partition)
  }

  #partitions(): Partition[] {
    return Array.from(this.#held.values(), ({ partition }) => partition)
  }
}

function shareOf(partitions: number, workers: readonly string[], worker: string): Share {
  const rank = workers.indexOf(worker)
  const each = Math.floor(partitions / workers.length)
  const spare = partitions % workers.length
  return { share: each + (rank < spare ? 1 : 0), first: rank * each + Math.min(rank, spare) }
}
