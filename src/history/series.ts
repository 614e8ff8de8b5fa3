/** An insertion moves at most this many items. */
const CHUNK_SIZE = 256

/** A test that holds for some first items of a series, and for none after them. */
type Prefix<Item> = (item: Item) => boolean

/**
 * A list in order of time, with ties in order of adding. It is kept in short chunks, so that adding
 * an old item costs about as much as adding a new one.
 */
export class Series<Item extends { readonly time: number }> {
  /** None is empty. */
  readonly #chunks: Item[][]

  constructor(first: Item) {
    this.#chunks = [[first]]
  }

  get isEmpty(): boolean {
    return this.#chunks.length === 0
  }

  add(item: Item): void {
    const chunks = this.#chunks
    let place = chunks.length - 1
    let chunk = chunks[place]!
    if (chunk.at(-1)!.time <= item.time) chunk.push(item)
    else {
      const [holder, index] = this.#endOf(({ time }) => time <= item.time)
      chunk = chunks[(place = holder)]!
      chunk.splice(index, 0, item)
    }
    if (chunk.length > CHUNK_SIZE) chunks.splice(place + 1, 0, chunk.splice(CHUNK_SIZE / 2))
  }

  /** Visits in order the items that come after the `skipped` ones and before the time `to`. */
  visit(skipped: Prefix<Item>, to: number, visitor: (item: Item) => void): void {
    let [place, index] = this.#endOf(skipped)
    for (let chunk; (chunk = this.#chunks[place++]); index = 0) {
      for (; index < chunk.length; index++) {
        if (chunk[index]!.time >= to) return
        visitor(chunk[index]!)
      }
    }
  }

  countWhile(prefix: Prefix<Item>): number {
    const [place, index] = this.#endOf(prefix)
    return this.#chunks.slice(0, place).reduce((count, chunk) => count + chunk.length, index)
  }

  dropWhile(prefix: Prefix<Item>): void {
    const [place, index] = this.#endOf(prefix)
    this.#chunks.splice(0, place)
    this.#chunks[0]?.splice(0, index)
  }

  /** Where the first item outside the prefix is: the place of its chunk, and its index in that. */
  #endOf(prefix: Prefix<Item>): [place: number, index: number] {
    const place = lengthOf(this.#chunks, (chunk) => prefix(chunk.at(-1)!))
    return [place, lengthOf(this.#chunks[place] ?? [], prefix)]
  }
}

/** The length of a prefix, by bisection. */
function lengthOf<Item>(items: readonly Item[], prefix: Prefix<Item>): number {
  let low = 0
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1
    if (prefix(items[middle]!)) low = middle + 1
    else high = middle
  }
  return low
}
