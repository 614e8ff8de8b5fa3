// The public API as the compiler declares it, free of comments and file names, so that it changes
// only when a user could notice.
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import ts from 'typescript'
import { tidy } from './tidy.js'

/** Where the declarations pretend to be. */
const FOLDER = 'declarations'

/** The declaration files of the build, held in memory. */
function declare(): { program: ts.Program; files: Map<string, string> } {
  const { config } = ts.readConfigFile('tsconfig.build.json', (path) => ts.sys.readFile(path))
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve())
  const files = new Map<string, string>()
  const settings = {
    ...options,
    emitDeclarationOnly: true,
    removeComments: true,
    outDir: resolve(FOLDER),
  }
  ts.createProgram(fileNames, settings).emit(undefined, (name, text) => files.set(name, text))
  const host = ts.createCompilerHost(options, true)
  host.readFile = (name) => files.get(name) ?? ts.sys.readFile(name)
  host.fileExists = (name) => files.has(name) || ts.sys.fileExists(name)
  host.directoryExists = (name) => name.startsWith(settings.outDir) || ts.sys.directoryExists(name)
  return { program: ts.createProgram([...files.keys()], options, host), files }
}

function entryPoints(): [name: string, file: string][] {
  const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8')) as {
    name: string
    exports: Record<string, { import?: { types: string } }>
  }
  return Object.entries(exports).flatMap(([path, { import: entry }]) =>
    entry ? [[name + path.slice(1), resolve(entry.types.replace('dist', FOLDER))]] : [],
  )
}

export async function report(): Promise<string> {
  const { program, files } = declare()
  const checker = program.getTypeChecker()
  const original = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol
  const statementsOf = (symbol: ts.Symbol): ts.Node[] =>
    (symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter(({ parent }) => parent && ts.isSourceFile(parent) && files.has(parent.fileName))

  const reached = new Set<ts.Symbol>()
  const visit = (node: ts.Node): void => {
    if (node.kind === ts.SyntaxKind.AnyKeyword) {
      throw new Error(`The public API has an any. Write unknown in: ${node.parent.getText()}`)
    }
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)
    if (symbol) reach(original(symbol))
    ts.forEachChild(node, visit)
  }
  const reach = (symbol: ts.Symbol): void => {
    const statements = statementsOf(symbol)
    if (reached.has(symbol) || statements.length === 0) return
    reached.add(symbol)
    statements.forEach(visit)
  }
  const textOf = (symbol: ts.Symbol): string =>
    statementsOf(symbol)
      .map((node) =>
        node
          .getText()
          .replace(/^(export )?(declare )?/, '')
          .replace(/import\(["']\..+?\)\./g, ''),
      )
      .join('\n')
  const section = async (title: string, symbols: ts.Symbol[]): Promise<string> => {
    const texts = symbols.map((symbol) => `// ${symbol.name}\n${textOf(original(symbol))}`)
    return `## ${title}\n\n\`\`\`ts\n${await tidy(texts.sort().join('\n\n'))}\`\`\`\n`
  }

  const sections = [
    '# API report\n\nMade by `npm run docs`. A line that changes or goes may break a user.\n',
  ]
  const exported = new Set<ts.Symbol>()
  for (const [name, file] of entryPoints()) {
    const symbols = checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(file)!)!,
    )
    for (const symbol of symbols.map(original)) {
      exported.add(symbol)
      reach(symbol)
    }
    sections.push(await section(name, symbols))
  }
  const hidden = [...reached].filter((symbol) => !exported.has(symbol))
  return [...sections, await section('Reached from these, but not exported', hidden)].join('\n')
}
