/** Phase 1: a request goes to each driver who is near enough and good enough. */
import type { OperatorFunction } from 'rxjs'
import { andThen, consume, derive, detect, only, partitionBy, select, sequence } from 'rxjs-cep'
import type { Gps, Invitation, Request } from './events.js'
import type { RankingOf } from './rankings.js'

export function invitations(rankingOf: RankingOf): OperatorFunction<Gps | Request, Invitation> {
  return detect(
    sequence({ position: 'gps', request: 'request' }),
    select({ position: 'last' }),
    consume(['request']),
    partitionBy((e) => (e.type === 'gps' ? e.driver : undefined), { broadcast: 'request' }),
    // Tested after the selection, or an older reading could stand in for the latest.
    andThen(
      only(
        ({ events: { position, request } }) =>
          position.region === request.store.region &&
          rankingOf(position.driver, request.at) >= request.store.minRanking,
      ),
    ),
    derive(({ time, events: { position, request } }) => ({
      type: 'invitation',
      at: time,
      order: request.order,
      driver: position.driver,
    })),
  )
}
