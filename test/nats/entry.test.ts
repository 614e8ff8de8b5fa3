import { JetStreamApiError } from '@nats-io/jetstream'
import { expect, it } from 'vitest'
import type { Deployment } from '../../src/nats/deployment.js'
import { replace, Superseded } from '../../src/nats/entry.js'

it.each([
  [10071, Superseded],
  [10164, Superseded],
  [10077, JetStreamApiError],
])(
  'a compare-and-set that fails with code %i is a lost claim only if another wrote first',
  async (err_code, kind) => {
    const error = new JetStreamApiError({ code: 400, err_code, description: 'refused' })
    const deployment = { records: { put: () => Promise.reject(error) } } as unknown as Deployment
    await expect(replace(deployment, '0', {}, 1)).rejects.toBeInstanceOf(kind)
  },
)
