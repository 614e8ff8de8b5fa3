export type { Codec } from './codec.js'
export { decodeEither } from './decode-either.js'
export { decode, type DecodeOptions } from './decode.js'
export type { Positioned, Resumable } from './positioned.js'
