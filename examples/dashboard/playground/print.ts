import { type Argument, Chain, Comparison, Field, type Program, Rule } from './program.js'

/** A longer list of arguments or fields gets a line for each. */
const LONGEST_LIST = 72

/** A whole module that prints the program's diagram. */
export function print({ steps, marbles, values }: Program): string {
  const names = new Set(['detect', ...steps.flatMap((step) => operatorsIn(new Rule(step)))])
  return [
    `import { ${[...names].sort().join(', ')} } from 'rxjs-cep'`,
    `import { diagram } from 'rxjs-cep/testing'`,
    '',
    ...(values ? [`const values = ${spell(values)}`, ''] : []),
    `const { text } = diagram(${lines([
      `detect(${lines(steps.map(call))})`,
      spell(marbles),
      ...(values ? ['{ values }'] : []),
    ])})`,
    'console.log(text)',
    '',
  ].join('\n')
}

function operatorsIn(argument: Argument): string[] {
  if (typeof argument !== 'object') return []
  if (argument instanceof Rule) return [argument.call[0], ...argument.call.flatMap(operatorsIn)]
  const parts = argument instanceof Chain ? argument.calls.flat() : Object.values(argument)
  return parts.flatMap(operatorsIn)
}

function lines(items: readonly string[]): string {
  return `\n${items.map((item) => `${item.replace(/^/gm, '  ')},\n`).join('')}`
}

function list(items: readonly string[], padding = ''): string {
  const line = items.join(', ')
  return line.length > LONGEST_LIST ? lines(items) : padding + line + padding
}

function call([name, ...args]: readonly [string, ...Argument[]]): string {
  const items = args.map(spell)
  return `${name}(${items.length === 1 ? items[0] : list(items)})`
}

function property([name, value]: [string, Argument]): string {
  return `${/^[a-z]+$/i.test(name) ? name : spell(name)}: ${spell(value)}`
}

function spell(argument: Argument): string {
  if (typeof argument === 'number') return `${argument}`
  if (typeof argument === 'string') {
    return `'${JSON.stringify(argument).slice(1, -1).replaceAll("'", "\\'")}'`
  }
  if (argument instanceof Rule) return call(argument.call)
  if (argument instanceof Field) return `(e) => e.${argument.name}`
  if (argument instanceof Chain) return `(s) => s.${argument.calls.map(call).join('.')}`
  if (argument instanceof Comparison) {
    return `(e, { previous }) => !!previous && e.value ${argument.sign} previous.value`
  }
  const fields = Object.entries(argument).map(property)
  return fields.length === 0 ? '{}' : `{${list(fields, ' ')}}`
}
