import { format, resolveConfig } from 'prettier'

const style = await resolveConfig(new URL(import.meta.url))

/** TypeScript in the project's style. */
export function tidy(code: string): Promise<string> {
  return format(code, { ...style, parser: 'typescript' })
}
