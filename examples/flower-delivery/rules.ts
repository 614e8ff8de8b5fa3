import { defer, map, type OperatorFunction, tap } from 'rxjs'
import { detect, eventTime, network, only } from 'rxjs-cep'
import { chosenBidder, firstBidder, noBid, noChoice, shortlists } from './assignment.js'
import { invitations } from './bidding.js'
import { lateDelivery, latePickup } from './delivery.js'
import { improvements, reviews } from './evaluation.js'
import type {
  Assignment,
  Improvement,
  Invitation,
  Overdue,
  RawEvent,
  Report,
  Review,
  Shortlist,
  Unassigned,
} from './events.js'
import * as monthly from './monitoring.js'
import { keepRankings, type RankingOf } from './rankings.js'

/** What the application tells drivers, stores and its manager. */
export type Notice =
  Invitation | Shortlist | Assignment | Unassigned | Overdue | Review | Improvement | Report

export function flowerNetwork(rankingOf: RankingOf): OperatorFunction<RawEvent, { event: Notice }> {
  return network((n) =>
    n
      .rule('positions', 'source', only('gps'))
      .rule(
        'orders',
        'source',
        only((e) => e.type !== 'gps'),
      )
      .rule('requests', 'source', only('request'))
      .rule('deliveries', 'source', only('delivery'))

      .rule('invitations', ['positions', 'requests'], invitations(rankingOf))

      .rule('first bidder', 'orders', firstBidder)
      .rule('shortlists', 'orders', shortlists(rankingOf))
      .rule('chosen bidder', ['orders', 'shortlists'], chosenBidder)
      .rule('no bid', 'orders', noBid)
      .rule('no choice', ['orders', 'shortlists'], noChoice)
      .rule('assignments', ['first bidder', 'chosen bidder'], only('assignment'))

      .rule('late pickup', ['orders', 'assignments'], latePickup)
      .rule('late delivery', ['orders', 'assignments'], lateDelivery)

      .rule('reviews', ['deliveries', 'late delivery'], reviews)
      .rule('improvements', 'reviews', improvements)

      .rule('driver days', ['positions', 'assignments'], monthly.driverDays)
      .rule('fleet days', 'driver days', monthly.fleetDays)
      .rule('standings', ['driver days', 'fleet days'], monthly.standings)
      .rule('drops', 'standings', monthly.drops)
      .rule('permanently weak', 'standings', monthly.permanentlyWeak)
      .rule('idle', 'standings', monthly.idle)
      .rule('consistently weak', 'standings', monthly.consistentlyWeak)
      .rule('consistently strong', 'standings', monthly.consistentlyStrong)
      .rule('improving', ['standings', 'drops'], monthly.improving)
      .rule(
        'reports',
        ['permanently weak', 'idle', 'consistently weak', 'consistently strong', 'improving'],
        monthly.reports,
      )
      .outputs(
        'invitations',
        'shortlists',
        'assignments',
        'no bid',
        'no choice',
        'late pickup',
        'late delivery',
        'reviews',
        'improvements',
        'reports',
      ),
  )
}

/** The whole application. Each subscription starts from the initial rankings. */
export function flowerDelivery(
  initialRanking: (driver: string) => number,
): OperatorFunction<RawEvent, Notice> {
  return (source) =>
    defer(() => {
      const { record, rankingOf } = keepRankings(initialRanking)
      return source.pipe(
        detect(
          flowerNetwork(rankingOf),
          eventTime((e) => e.at),
        ),
        map(({ event }) => event),
        // A network emits as it goes, so a review is on record before the next event is handled.
        tap((notice) => notice.type === 'review' && record(notice)),
      )
    })
}
