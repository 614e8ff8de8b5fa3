/** Phase 2: after two minutes of bidding, the order goes to a driver or raises an alert. */
import type { OperatorFunction } from 'rxjs'
import { absence, derive, detect, eventWindow, partitionBy, ranked, sequence } from 'rxjs-cep'
import type {
  Assignment,
  Bid,
  Choice,
  OrderEvent,
  Request,
  Shortlist,
  Store,
  Unassigned,
} from './events.js'
import type { RankingOf } from './rankings.js'

const BIDDING = '2m'
const CHOOSING = '1m'

export const firstBidder: OperatorFunction<OrderEvent, Assignment> = detect(
  ranked({ of: 'bid', lowest: (bid) => bid.at }),
  eventWindow({ open: isRequestOf('automatically'), expiresAfter: BIDDING }),
  partitionBy((e) => e.order),
  derive(({ time, events, window }) => assign(events.ranked[0]!, window.opener.deliverBy, time)),
)

export function shortlists(rankingOf: RankingOf): OperatorFunction<OrderEvent, Shortlist> {
  return detect(
    ranked({ of: 'bid', highest: (bid) => rankingOf(bid.driver, bid.at), take: 5 }),
    eventWindow({ open: isRequestOf('manually'), expiresAfter: BIDDING }),
    partitionBy((e) => e.order),
    derive(({ key, time, events, window }) => ({
      type: 'shortlist',
      at: time,
      order: key,
      deliverBy: window.opener.deliverBy,
      bids: events.ranked,
    })),
  )
}

export const chosenBidder: OperatorFunction<OrderEvent | Shortlist, Assignment> = detect(
  sequence(
    (s) =>
      s.step('shortlist', 'shortlist').step('choice', 'choice', {
        where: (choice, { shortlist }) => bidOf(choice, shortlist) !== undefined,
      }),
    { within: CHOOSING },
  ),
  partitionBy((e) => e.order),
  derive(({ time, events: { shortlist, choice } }) =>
    assign(bidOf(choice, shortlist)!, shortlist.deliverBy, time),
  ),
)

export const noBid: OperatorFunction<OrderEvent, Unassigned> = detect(
  absence({ after: 'request', missing: 'bid', within: BIDDING }),
  partitionBy((e) => e.order),
  derive(({ key, time }) => ({ type: 'no bid', at: time, order: key })),
)

export const noChoice: OperatorFunction<OrderEvent | Shortlist, Unassigned> = detect(
  absence({
    after: 'shortlist',
    missing: 'choice',
    where: (choice, { after }) => bidOf(choice, after) !== undefined,
    within: CHOOSING,
  }),
  partitionBy((e) => e.order),
  derive(({ key, time }) => ({ type: 'no choice', at: time, order: key })),
)

function isRequestOf(assigns: Store['assigns']): (event: OrderEvent) => event is Request {
  return (event): event is Request => event.type === 'request' && event.store.assigns === assigns
}

function bidOf(choice: Choice, shortlist: Shortlist): Bid | undefined {
  return shortlist.bids.find((bid) => bid.driver === choice.driver)
}

function assign({ order, driver, pickupBy }: Bid, deliverBy: number, at: number): Assignment {
  return { type: 'assignment', at, order, driver, pickupBy, deliverBy }
}
