import Papa from 'papaparse'

/** The trimmed cells of a row, or what is wrong with its quotes. */
export function splitCells(text: string, delimiter: string): string[] | 'unclosed' | 'malformed' {
  // Setting up a parser costs more than a plain row does.
  if (!text.includes('"')) return text.split(delimiter).map((cell) => cell.trim())
  const parser = new Papa.Parser({ delimiter, newline: '\n' })
  const { data, errors } = parser.parse(`${text}\n`, 0, false) as Papa.ParseResult<string[]>
  if (errors[0]) return errors[0].code === 'MissingQuotes' ? 'unclosed' : 'malformed'
  // papaparse takes a quote after a space for text.
  return data[0]!.map((cell) => cell.replace(/^ +"([^"]*)" *$/, '$1').trim())
}
