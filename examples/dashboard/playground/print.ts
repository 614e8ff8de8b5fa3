import { type Argument, Chain, Field, type Program } from './program.js'

/** A whole module that prints the program's diagram. */
export function print({ steps, marbles, values }: Program): string {
  const names = [...new Set(['detect', ...steps.map(([name]) => name)])].sort()
  const events = Object.entries(values ?? {}).map((entry) => `  ${property(entry)},`)
  return [
    `import { ${names.join(', ')} } from 'rxjs-cep'`,
    `import { diagram } from 'rxjs-cep/testing'`,
    '',
    ...(values ? ['const values = {', ...events, '}', ''] : []),
    'const { text } = diagram(',
    '  detect(',
    ...steps.map((step) => `    ${call(step)},`),
    '  ),',
    `  ${spell(marbles)},`,
    ...(values ? ['  { values },'] : []),
    ')',
    'console.log(text)',
    '',
  ].join('\n')
}

function call([name, ...args]: readonly [string, ...Argument[]]): string {
  return `${name}(${args.map(spell).join(', ')})`
}

function property([name, value]: [string, Argument]): string {
  return `${/^[a-z]+$/i.test(name) ? name : spell(name)}: ${spell(value)}`
}

function spell(argument: Argument): string {
  if (argument instanceof Field) return `(e) => e.${argument.name}`
  if (argument instanceof Chain) return `(s) => s.${argument.calls.map(call).join('.')}`
  if (typeof argument === 'object')
    return `{ ${Object.entries(argument).map(property).join(', ')} }`
  if (typeof argument !== 'string') return `${argument}`
  return `'${JSON.stringify(argument).slice(1, -1).replaceAll("'", "\\'")}'`
}
