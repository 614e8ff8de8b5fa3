/** Ordered by `at`, then `rank`, then `order`. */
export interface Timed {
  at: number
  rank: number
  order: number
  /** The queue's own link to the item after this one. */
  later: this | undefined
}

function precedes(a: Timed, b: Timed): boolean {
  return a.at !== b.at ? a.at < b.at : a.rank !== b.rank ? a.rank < b.rank : a.order < b.order
}

/**
 * A priority queue for items that mostly come in order, as deadlines of one duration do. Those cost
 * a constant time in a linked list; only the others go through a heap.
 */
export class TimeQueue<T extends Timed> {
  size = 0
  private first: T | undefined = undefined
  private last: T | undefined = undefined
  private heap: T[] = []

  push(item: T): void {
    this.size++
    const last = this.last
    if (last === undefined) this.first = this.last = item
    else if (last.at < item.at || precedes(last, item)) this.last = last.later = item
    else this.siftUp(item)
  }

  peek(): T | undefined {
    const listed = this.first
    if (this.heap.length === 0) return listed
    const top = this.heap[0]!
    return listed !== undefined && precedes(listed, top) ? listed : top
  }

  /** Removes `first`, which `peek` just gave. */
  shift(first: T): void {
    this.size--
    if (first !== this.first) return this.siftDown(this.heap.pop()!)
    if ((this.first = first.later) === undefined) this.last = undefined
    first.later = undefined
  }

  /** Every item, in no particular order. */
  items(): T[] {
    const items = []
    for (let item = this.first; item; item = item.later) items.push(item)
    return items.concat(this.heap)
  }

  reset(items: readonly T[]): void {
    this.size = 0
    this.first = this.last = undefined
    this.heap = []
    for (const item of items) item.later = undefined
    for (const item of items) this.push(item)
  }

  private siftUp(item: T): void {
    const heap = this.heap
    let index = heap.length
    for (
      let parent;
      index > 0 && precedes(item, heap[(parent = (index - 1) >> 1)]!);
      index = parent
    ) {
      heap[index] = heap[parent]!
    }
    heap[index] = item
  }

  /** Puts `item` in the place of the top of the heap. */
  private siftDown(item: T): void {
    const heap = this.heap
    let index = 0
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++
      if (precedes(item, heap[child]!)) break
      heap[index] = heap[child]!
      index = child
    }
    if (heap.length > 0) heap[index] = item
  }
}
