/** The events of Fast Flower Delivery. Times are in milliseconds. */

export const MINUTE = 60_000

/** The days and months of the reports are those of this zone. */
export const ZONE = 'UTC'

export interface Store {
  readonly name: string
  readonly region: string
  readonly minRanking: number
  readonly assigns: 'automatically' | 'manually'
}

type Typed<Type extends string, Fields> = Readonly<{ type: Type; at: number } & Fields>

// What drivers and stores send.
export type Gps = Typed<'gps', { driver: string; region: string }>
export type Request = Typed<'request', { order: number; store: Store; deliverBy: number }>
export type Bid = Typed<'bid', { order: number; driver: string; pickupBy: number }>
export type Choice = Typed<'choice', { order: number; driver: string }>
export type Pickup = Typed<'pickup', { order: number; driver: string }>
export type Delivery = Typed<'delivery', { order: number; driver: string }>

export type OrderEvent = Request | Bid | Choice | Pickup | Delivery
export type RawEvent = Gps | OrderEvent

// What the rules derive.
export type Invitation = Typed<'invitation', { order: number; driver: string }>
export type Shortlist = Typed<'shortlist', { order: number; deliverBy: number; bids: Bid[] }>
export type Assignment = Typed<
  'assignment',
  { order: number; driver: string; pickupBy: number; deliverBy: number }
>
export type Unassigned = Typed<'no bid' | 'no choice', { order: number }>
export type Overdue = Typed<'late pickup' | 'late delivery', { order: number; driver: string }>
export type Review = Typed<'review', { driver: string; change: -1 | 0 | 1 }>
export type Improvement = Typed<'improvement', { driver: string }>
export type DriverDay = Typed<'driver day', { driver: string; assignments: number }>
export type FleetDay = Typed<'fleet day', { drivers: number; sum: number; squares: number }>
export type Standing = Typed<
  'standing',
  { driver: string; assignments: number; level: 'weak' | 'usual' | 'strong' }
>
export type Drop = Typed<'drop', { driver: string }>

export type Verdict =
  'permanently weak' | 'idle' | 'consistently weak' | 'consistently strong' | 'improving'
export type Finding = Typed<'finding', { driver: string; verdict: Verdict }>
export type Report = Typed<'report', { month: number; drivers: Record<Verdict, string[]> }>
