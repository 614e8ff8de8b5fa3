import { nuid } from '@nats-io/nats-core'
import type { Deployment } from './deployment.js'
import { LAYOUT_1, UPGRADED } from './entry.js'

/**
 * A worker's lease is a key that the server removes unless it is renewed. It covers all of the
 * worker's partitions, and only decides when others may take them: compare-and-set keeps that safe.
 */
export class Lease {
  readonly worker: string
  /** Rises each time the lease is gained anew, when the partitions may have gone to others. */
  term = 0
  #until = -Infinity

  constructor(
    private readonly deployment: Deployment,
    readonly generation: number,
  ) {
    // Older workers sort first and get the spare partitions, so a newcomer moves as few as can be.
    this.worker = `${Date.now().toString(36)}-${nuid.next()}_${generation}`
  }

  get holds(): boolean {
    return Date.now() < this.#until
  }

  async renew(): Promise<void> {
    const { leases, leaseMs } = this.deployment
    const sentAt = Date.now()
    const timeout = Math.ceil(leaseMs / 2)
    await Promise.all([this.worker, UPGRADED].map((key) => leases.put(key, '', { timeout })))
    if (!this.holds) this.term++
    this.#until = sentAt + leaseMs
  }

  async isHeldBy(worker: string): Promise<boolean> {
    return (await this.deployment.leases.get(worker)) !== null
  }

  async giveUp(): Promise<void> {
    const { manager, names } = this.deployment
    this.#until = -Infinity
    // Deleting the key would leave a marker, which `workersOf` would count.
    const filter = `$KV.${names.leases}.${this.worker}`
    await manager.streams.purge(`KV_${names.leases}`, { filter })
  }
}

/** The workers that have a lease, in the same order for everyone. */
export async function workersOf({ manager, names }: Deployment): Promise<string[]> {
  const { state } = await manager.streams.info(`KV_${names.leases}`, { subjects_filter: '>' })
  return Object.keys(state.subjects ?? {})
    .map((subject) => subject.slice(subject.lastIndexOf('.') + 1))
    .filter((worker) => worker !== UPGRADED)
    .sort()
}

export function generationOf(worker: string): number {
  return Number(worker.split('_')[1] ?? LAYOUT_1)
}
