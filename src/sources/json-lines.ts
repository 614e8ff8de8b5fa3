import type { Codec } from './codec.js'
import { checkSourceOptions } from './invalid.js'
import type { InvalidLine, LineFormat } from './line-format.js'
import { MessageDecoder, type MessageOptions } from './message.js'

/** The options of `fromJsonLines`. */
export type JsonLinesOptions = Omit<MessageOptions<InvalidLine>, 'format'>

export function jsonLines<A>(
  source: string,
  name: string,
  codec: Codec<A>,
  options: JsonLinesOptions,
): LineFormat<A> {
  checkSourceOptions(options, source, 'maxLength')
  const describe = ({ line }: { line: number }): string => `${name}, line ${line}`
  const decoder = new MessageDecoder(source, codec, options, describe)
  return {
    name,
    maxLength: decoder.maxLength,
    open: (emit) => ({
      read(row): void {
        const origin = { line: row.line }
        if (row.cut) return decoder.tooLong(row.text, origin)
        const text = row.text.trim()
        const result = text ? decoder.decode(text, origin) : undefined
        if (result) emit(result.value, row)
      },
      end(): void {},
    }),
  }
}
