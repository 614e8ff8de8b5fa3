// A match of the CommonJS build is one of the ES build too, so a context adds its key.
import { detect, partitionBy } from 'rxjs-cep'
import { timeline } from 'rxjs-cep/testing'
import { pattern } from './required.cjs'

export const rule = detect(
  pattern,
  partitionBy((e) => e.id),
)
export const keys: string[] = timeline(rule, []).map(([, match]) => match.key)
