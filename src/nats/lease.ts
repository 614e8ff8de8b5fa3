import type { Deployment } from './deployment.js'

/**
 * A worker's lease is a key that the server removes unless it is renewed. It covers all of the
 * worker's partitions, and only decides when others may take them: compare-and-set keeps that safe.
 */
export class Lease {
  /** Rises each time the lease is gained anew, when the partitions may have gone to others. */
  term = 0
  #until = -Infinity

  constructor(
    private readonly deployment: Deployment,
    readonly worker: string,
  ) {}

  get holds(): boolean {
    return Date.now() < this.#until
  }

  async renew(): Promise<void> {
    const { leases, leaseMs } = this.deployment
    const sentAt = Date.now()
    await leases.put(this.worker, '', { timeout: Math.ceil(leaseMs / 2) })
    if (!this.holds) this.term++
    this.#until = sentAt + leaseMs
  }

  /** The workers that have a lease, in the same order for everyone. */
  async holders(): Promise<string[]> {
    const { manager, names } = this.deployment
    const { state } = await manager.streams.info(`KV_${names.leases}`, { subjects_filter: '>' })
    return Object.keys(state.subjects ?? {})
      .map((subject) => subject.slice(subject.lastIndexOf('.') + 1))
      .sort()
  }

  async isHeldBy(worker: string): Promise<boolean> {
    return (await this.deployment.leases.get(worker)) !== null
  }

  async giveUp(): Promise<void> {
    const { manager, names } = this.deployment
    this.#until = -Infinity
    // Deleting the key would leave a marker, which `holders` would count.
    const filter = `$KV.${names.leases}.${this.worker}`
    await manager.streams.purge(`KV_${names.leases}`, { filter })
  }
}
