/** A map that keeps what was set most recently: at least `size` entries, and at most twice that. */
export class Recent<Value> {
  // Two generations, because taking the oldest out of one Map gets slow as deletions pile up.
  #young = new Map<unknown, Value | undefined>()
  #old = new Map<unknown, Value | undefined>()

  constructor(private readonly size: number) {}

  get(key: unknown): Value | undefined {
    return (this.#young.has(key) ? this.#young : this.#old).get(key)
  }

  set(key: unknown, value: Value | undefined): void {
    if (this.#young.set(key, value).size < this.size) return
    this.#old = this.#young
    this.#young = new Map()
  }
}
