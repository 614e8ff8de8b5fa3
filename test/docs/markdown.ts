import { existsSync, readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'

/** A fenced block of TypeScript. */
export interface Sample {
  readonly page: string
  /** The line of its opening fence. */
  readonly line: number
  readonly extension: 'ts' | 'tsx'
  /** The file name that a comment on its first line gives it. */
  readonly name: string | undefined
  readonly code: string
  /** What the page says it prints. */
  readonly output: string | undefined
}

const FENCED = /^( *)(`{3,})(.*)\n([^]*?)^\1\2$/gm

/** An output block belongs to the code block directly before it, with or without prose between. */
export function samplesIn(page: string, markdown: string): Sample[] {
  const blocks = Array.from(
    markdown.matchAll(FENCED),
    ({ 1: indent, 3: info, 4: body, index }) => ({
      info: info!.trim().replace(/^typescript\b/, 'ts'),
      text: body!.replace(new RegExp(`^${indent}`, 'gm'), ''),
      line: markdown.slice(0, index).split('\n').length,
    }),
  )
  return blocks.flatMap(({ info, text, line }, index): Sample[] => {
    if (info === 'text output' && !/^tsx?\b/.test(blocks[index - 1]?.info ?? '')) {
      throw new Error(`${page}:${line}: this output follows no ts block, so nothing checks it`)
    }
    const extension = /^tsx?\b/.exec(info)?.[0] as Sample['extension'] | undefined
    const next = blocks[index + 1]
    const output = next?.info === 'text output' ? next.text : undefined
    const name = /^\/\/ ([\w.-]+\.tsx?)\n/.exec(text)?.[1]
    return extension ? [{ page, line, extension, name, code: text, output }] : []
  })
}

/** The anchors that GitHub gives a page. */
function anchorsIn(markdown: string): string[] {
  const prose = markdown.replace(FENCED, '')
  const slugs = Array.from(prose.matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )
  const numbered = slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length
    return earlier === 0 ? slug : `${slug}-${earlier}`
  })
  return [...numbered, ...Array.from(prose.matchAll(/<a id="(.+?)"/g), ([, id]) => id!)]
}

/** The relative links and images of a page that lead to no file, or to no heading in it. */
export function brokenLinks(file: string): string[] {
  const prose = readFileSync(file, 'utf8')
    .replace(FENCED, '')
    .replace(/`[^`\n]*`/g, '')
  const links = Array.from(prose.matchAll(/\]\(([^)\s]+)|\bsrc="(.+?)"/g), (m) => (m[1] ?? m[2])!)
  return [...new Set(links)].filter((link) => {
    if (/^\w+:/.test(link)) return false
    const [path, anchor] = link.split('#')
    const target = path ? resolve(dirname(file), path) : file
    if (!existsSync(target)) return true
    if (anchor === undefined || !target.endsWith('.md')) return false
    return !anchorsIn(readFileSync(target, 'utf8')).includes(anchor)
  })
}
