// Which customers made no transaction over 10,000 in a given working day?
import { from } from 'rxjs'
import { absence, detect, eventTime, fixedWindow, partitionBy } from 'rxjs-cep'

interface Transaction {
  readonly customer: string
  readonly amount: number
  readonly at: Date
}

const at = (time: string): Date => new Date(`2026-03-06T${time}Z`)

// C-4 has no events at all, so only this list can tell the rule about it.
const customers: string[] = ['C-1', 'C-2', 'C-3', 'C-4']

const transactions: Transaction[] = [
  { customer: 'C-3', amount: 50_000, at: at('08:59') }, // Before the day begins.
  { customer: 'C-1', amount: 12_000, at: at('10:15') },
  { customer: 'C-2', amount: 10_000, at: at('11:40') }, // Not over 10,000.
  { customer: 'C-3', amount: 25_000, at: at('17:00') }, // The day has just ended.
]

from(transactions)
  .pipe(
    detect(
      absence({ missing: (transaction) => transaction.amount > 10_000 }),
      fixedWindow({ from: at('09:00'), to: at('17:00') }),
      partitionBy((transaction) => transaction.customer, { keys: customers }),
      eventTime((transaction) => transaction.at),
    ),
  )
  .subscribe(({ key }) => console.log(`${key} made no major transaction`))
