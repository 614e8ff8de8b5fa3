/**
 * An exact percentile of values that come and go, at a logarithmic cost for each.
 *
 * The values up to the percentile are in one heap and the rest in another, so the two that it lies
 * between are at the tops. Each value has a cell in the window's array of numbers, and the number
 * after that cell says where in the heaps it is, so that it can leave from the middle of one.
 */

/** Pairs of a key and a cell, least key first. The lower heap's keys are negated values. */
type Heap = number[]

/** Added to the index of a pair, which is even, to tell which heap it is in. */
const LOWER = 0
const UPPER = 1

export class Percentile {
  readonly #lower: Heap = []
  readonly #upper: Heap = []

  add(numbers: number[], cell: number): void {
    const value = numbers[cell]!
    const lower = this.#lower
    const upper = this.#upper
    const isLow = lower.length > 0 ? value < -lower[0]! : upper.length === 0 || value < upper[0]!
    if (isLow) insert(lower, LOWER, numbers, cell)
    else insert(upper, UPPER, numbers, cell)
  }

  remove(numbers: number[], cell: number): void {
    const place = numbers[cell + 1]!
    const side = place & 1
    extract(side === LOWER ? this.#lower : this.#upper, side, numbers, place - side)
  }

  /** Notes that a value has been copied to `cell`, together with its place. */
  moved(numbers: number[], cell: number): void {
    const place = numbers[cell + 1]!
    const heap = (place & 1) === LOWER ? this.#lower : this.#upper
    heap[place | 1] = cell
  }

  /** The percentile of one value or more, interpolated linearly between the nearest two. */
  result(numbers: number[], percent: number): number {
    const lower = this.#lower
    const upper = this.#upper
    const rank = (((lower.length + upper.length) / 2 - 1) * percent) / 100
    const below = Math.floor(rank)
    // The heaps are balanced only here, where an arrival and a departure often cancel out.
    const length = 2 * (below + 1)
    while (lower.length > length) insert(upper, UPPER, numbers, extract(lower, LOWER, numbers, 0))
    while (lower.length < length) insert(lower, LOWER, numbers, extract(upper, UPPER, numbers, 0))
    const low = -lower[0]!
    return rank === below ? low : low + (upper[0]! - low) * (rank - below)
  }
}

function insert(heap: Heap, side: number, numbers: number[], cell: number): void {
  heap.push(side === LOWER ? -numbers[cell]! : numbers[cell]!, cell)
  settle(heap, side, numbers, heap.length - 2)
}

/** Takes out the pair at `index`, and returns its cell. */
function extract(heap: Heap, side: number, numbers: number[], index: number): number {
  const cell = heap[index + 1]!
  const lastCell = heap.pop()!
  const lastKey = heap.pop()!
  if (index < heap.length) {
    heap[index] = lastKey
    heap[index + 1] = lastCell
    settle(heap, side, numbers, index)
  }
  return cell
}

/** Moves the pair at `index` up or down to where its key belongs. */
function settle(heap: Heap, side: number, numbers: number[], index: number): void {
  const key = heap[index]!
  const cell = heap[index + 1]!
  for (;;) {
    let next = ((index - 2) >> 2) << 1
    if (index === 0 || heap[next]! <= key) {
      next = 2 * index + 2
      if (next + 2 < heap.length && heap[next + 2]! < heap[next]!) next += 2
      if (next >= heap.length || heap[next]! >= key) break
    }
    heap[index] = heap[next]!
    numbers[(heap[index + 1] = heap[next + 1]!) + 1] = index + side
    index = next
  }
  heap[index] = key
  heap[index + 1] = cell
  numbers[cell + 1] = index + side
}
