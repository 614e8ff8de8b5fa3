export const DAY = 86_400_000

export type BankEvent =
  | { type: 'withdrawal'; customer: string; amount: number; at: number }
  | { type: 'login'; customer: string; at: number }
  | { type: 'suspect'; customer: string; at: number }

export const withdrawal = (at: number, customer = 'c1', amount = 1): BankEvent => ({
  type: 'withdrawal',
  customer,
  amount,
  at,
})
export const login = (at: number, customer = 'c1'): BankEvent => ({ type: 'login', customer, at })
export const suspect = (at: number, customer = 'c1'): BankEvent => ({
  type: 'suspect',
  customer,
  at,
})

export const byCustomer = {
  timeOf: (e: BankEvent): number => e.at,
  keyOf: (e: BankEvent): string => e.customer,
}

export const times = (events: readonly { at: number }[]): number[] => events.map(({ at }) => at)
