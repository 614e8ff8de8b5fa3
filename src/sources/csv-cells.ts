import Papa from 'papaparse'

/** The trimmed cells of a row, or what is wrong with its quotes. */
export function splitCells(text: string, delimiter: string): string[] | 'unclosed' | 'malformed' {
  // Setting up a parser costs more than a plain row does.
  if (!text.includes('"')) return text.split(delimiter).map((cell) => cell.trim())
  const parser = new Papa.Parser({ delimiter, newline: '\n' })
  const { data, errors } = parser.parse(
    `${unpad(text, delimiter)}\n`,
    0,
    false,
  ) as Papa.ParseResult<string[]>
  if (errors[0]) return errors[0].code === 'MissingQuotes' ? 'unclosed' : 'malformed'
  return data[0]!.map((cell) => cell.trim())
}

/** Drops the spaces before each cell's opening quote, as papaparse would take that quote for text. */
function unpad(text: string, delimiter: string): string {
  if (!text.includes(' "') || delimiter.includes(' ')) return text
  let isQuoted = false
  return text
    .split(delimiter)
    .map((piece) => {
      const opens = !isQuoted && /^ *"/.test(piece)
      if ((opens || isQuoted) && piece.split('"').length % 2 === 0) isQuoted = !isQuoted
      return opens ? piece.trimStart() : piece
    })
    .join(delimiter)
}
