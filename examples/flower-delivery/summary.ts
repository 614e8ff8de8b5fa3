/** Puts a simulated run into words. */
import type { OrderEvent, RawEvent } from './events.js'
import type { Notice } from './rules.js'
import type { Simulated } from './simulation.js'

type AboutOrder = Extract<RawEvent | Notice, { order: number }>

export function summary(run: Simulated): string {
  const sections = [totals(run), story(run), reviews(run), ...reports(run)]
  return sections.map((lines) => lines.join('\n  ')).join('\n\n')
}

function totals({ events, notices }: Simulated): string[] {
  const counts = new Map<Notice['type'], number>()
  for (const { type } of notices) counts.set(type, (counts.get(type) ?? 0) + 1)
  return [
    `${events.length} events from drivers and stores gave these notices`,
    ...[...counts].map(([type, count]) => `${`${count}`.padStart(6)}  ${type}`),
  ]
}

/** The first order that a store assigned by hand and that came late. */
function story({ events, notices }: Simulated): string[] {
  const manual = new Set(notices.flatMap((n) => (n.type === 'shortlist' ? [n.order] : [])))
  const late = notices.filter((n) => n.type === 'late delivery') as AboutOrder[]
  const order = late.find((alert) => manual.has(alert.order))?.order
  const steps = [...events, ...notices]
    .filter((step): step is AboutOrder => 'order' in step && step.order === order)
    .sort((a, b) => a.at - b.at)
  return [
    `Order ${order}, with the notices marked *`,
    ...steps.map((step) => {
      const mark = events.includes(step as OrderEvent) ? ' ' : '*'
      return `${iso(step.at).slice(11, 19)} ${mark} ${step.type.padEnd(14)} ${detail(step)}`
    }),
  ]
}

function detail(step: AboutOrder): string {
  const minute = (time: number): string => iso(time).slice(11, 16)
  if (step.type === 'request') return `${step.store.name}, to deliver by ${minute(step.deliverBy)}`
  if (step.type === 'shortlist') return step.bids.map((bid) => bid.driver).join(', ')
  if (step.type === 'assignment') return `${step.driver}, to pick up by ${minute(step.pickupBy)}`
  return 'driver' in step ? step.driver : ''
}

function reviews({ notices }: Simulated): string[] {
  return [
    'Falls in ranking, and improvements',
    ...notices.flatMap((notice) => {
      const day = iso(notice.at).slice(0, 10)
      if (notice.type === 'improvement')
        return `${day}  ${notice.driver} rose straight after a fall`
      return notice.type === 'review' && notice.change < 0 ? `${day}  ${notice.driver} fell` : []
    }),
  ]
}

function reports({ notices }: Simulated): string[][] {
  return notices
    .filter((notice) => notice.type === 'report')
    .map(({ month, drivers }) => [
      `Report for ${iso(month).slice(0, 7)}`,
      ...Object.entries(drivers).map(
        ([verdict, names]) => `${verdict.padEnd(20)} ${names.join(', ') || 'nobody'}`,
      ),
    ])
}

function iso(time: number): string {
  return new Date(time).toISOString()
}
