export const speed = (perSecond: number): string =>
  perSecond >= 999_500
    ? `${(perSecond / 1e6).toFixed(1)}M`
    : perSecond >= 1e3
      ? `${Math.round(perSecond / 1e3)}k`
      : perSecond.toFixed(0)

export const ratio = (value: number): string =>
  `${value >= 10 ? Math.round(value).toLocaleString('en') : value.toFixed(2)}×`

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`

/** Prints Markdown, ready for docs/performance.md. */
export function printTable(title: string, heading: string[], rows: string[][]): void {
  const widths = heading.map((_, i) => Math.max(...[heading, ...rows].map((row) => row[i]!.length)))
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, i) => cell.padEnd(widths[i]!)).join(' | ')} |`
  const rule = widths.map((width) => '-'.repeat(width))
  console.log([`\n${title}\n`, ...[heading, rule, ...rows].map(line)].join('\n'))
}
