/** Ordered by `at`, then `rank`, then `order`. */
export interface Timed {
  readonly at: number
  readonly rank: number
  readonly order: number
}

function precedes(a: Timed, b: Timed): boolean {
  return a.at !== b.at ? a.at < b.at : a.rank !== b.rank ? a.rank < b.rank : a.order < b.order
}

/**
 * A priority queue for items that mostly come in order. Those cost a constant time in a list;
 * only the others go through a heap.
 */
export class TimeQueue<T extends Timed> {
  size = 0
  #list: (T | undefined)[] = []
  #head = 0
  #heap: T[] = []

  push(item: T): void {
    this.size++
    const list = this.#list
    if (this.#head === list.length || precedes(list[list.length - 1]!, item)) {
      list.push(item)
      return
    }
    const heap = this.#heap
    let index = heap.length
    while (index > 0) {
      const parent = (index - 1) >> 1
      if (precedes(heap[parent]!, item)) break
      heap[index] = heap[parent]!
      index = parent
    }
    heap[index] = item
  }

  peek(): T | undefined {
    const listed = this.#head < this.#list.length ? this.#list[this.#head] : undefined
    if (this.#heap.length === 0) return listed
    const top = this.#heap[0]!
    return listed && precedes(listed, top) ? listed : top
  }

  /** Removes `first`, which `peek` just gave. */
  shift(first: T): void {
    this.size--
    const heap = this.#heap
    if (heap.length === 0 || heap[0] !== first) {
      this.#list[this.#head++] = undefined
      if (this.#head > 64 && this.#head * 2 > this.#list.length) {
        this.#list = this.#list.slice(this.#head)
        this.#head = 0
      }
      return
    }
    const last = heap.pop()!
    if (last === first) return
    let index = 0
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++
      if (precedes(last, heap[child]!)) break
      heap[index] = heap[child]!
      index = child
    }
    heap[index] = last
  }

  /** Every item, in no particular order. */
  items(): T[] {
    return (this.#list.slice(this.#head) as T[]).concat(this.#heap)
  }

  reset(items: readonly T[]): void {
    this.size = this.#head = 0
    this.#list = []
    this.#heap = []
    for (const item of items) this.push(item)
  }
}
