/** Where a line begins in its file. */
export interface Place {
  /** In bytes. */
  readonly offset: number
  /** Counted from 1. */
  readonly line: number
}

export interface Line extends Place {
  readonly text: string
  /** The line is over the limit, and `text` is only its beginning. */
  readonly cut: boolean
}

/** How much of an over-long line or message is kept for the report. */
export const EXCERPT = 200

const LF = 10
const CR = 13

/**
 * Cuts UTF-8 into lines at LF, CRLF or CR, and knows the byte at which each begins.
 * An over-long line is passed on, cut, as soon as it crosses the limit, and its rest is never held.
 */
export class LineSplitter {
  readonly #decoder = new TextDecoder()
  #text = ''
  #skipping = false
  #afterCr = false
  #read: number
  #offset: number
  #line: number

  constructor(
    private readonly maxLength: number,
    private readonly onLine: (line: Line) => void,
    start: Place = { offset: 0, line: 1 },
  ) {
    this.#read = this.#offset = start.offset
    this.#line = start.line
  }

  write(bytes: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: true })
    const breaks = /[\r\n]/g
    let from = 0
    let byte = 0
    while (breaks.test(text)) {
      const at = breaks.lastIndex - 1
      const code = text.charCodeAt(at)
      if (!(code === LF && this.#afterCr && at === from)) {
        this.#append(text.slice(from, at))
        this.#finish()
      }
      this.#afterCr = code === CR
      byte = bytes.indexOf(code, byte) + 1
      this.#offset = this.#read + byte
      from = at + 1
    }
    if (from < text.length) this.#afterCr = false
    this.#append(text.slice(from))
    this.#read += bytes.length
  }

  end(): void {
    this.#append(this.#decoder.decode())
    if (this.#text) this.#finish()
  }

  #append(text: string): void {
    if (this.#skipping) return
    this.#text += text
    if (this.#text.length <= this.maxLength) return
    this.#skipping = true
    this.#pass(this.#text.slice(0, EXCERPT))
  }

  #finish(): void {
    if (!this.#skipping) this.#pass(this.#text)
    this.#skipping = false
    this.#line++
  }

  #pass(text: string): void {
    this.#text = ''
    this.onLine({ text, line: this.#line, offset: this.#offset, cut: this.#skipping })
  }
}
