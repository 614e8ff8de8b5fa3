import { readFileSync } from 'node:fs'
import ts from 'typescript'
import { examples } from './examples.js'
import { tidy } from './tidy.js'

export interface Illustration {
  /** The source text of the rule that was run. */
  readonly code: string
  readonly svg: string
}

/** By operator, the first argument of its call in examples.ts. */
function ruleTexts(): Map<string, string> {
  const text = readFileSync(new URL('examples.ts', import.meta.url), 'utf8')
  const texts = new Map<string, string>()
  const visit = (node: ts.Node): void => {
    if (!ts.isPropertyAssignment(node) || !ts.isArrowFunction(node.initializer)) {
      return ts.forEachChild(node, visit)
    }
    const call = node.initializer.body
    if (ts.isCallExpression(call)) texts.set(node.name.getText(), call.arguments[0]!.getText())
  }
  visit(ts.createSourceFile('examples.ts', text, ts.ScriptTarget.Latest, true))
  return texts
}

/** Runs every example. */
export async function illustrate(): Promise<Map<string, Illustration>> {
  const texts = ruleTexts()
  const illustrations = new Map<string, Illustration>()
  for (const [name, run] of Object.entries(examples)) {
    // Prettier guards a leading bracket with a semicolon.
    const code = (await tidy(texts.get(name)!)).replace(/^;/, '')
    illustrations.set(name, { code, svg: `${run().svg}\n` })
  }
  return illustrations
}
