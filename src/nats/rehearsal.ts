import { inspect } from './claim.js'
import { largestBody } from './deployment.js'
import type { Shift } from './partition.js'
import { Processor } from './processor.js'

/** Loads each partition that the rule would take over from another, for the reports alone. */
export async function rehearse(
  shift: Pick<Shift, 'deployment' | 'job' | 'admission' | 'report'>,
): Promise<void> {
  const { deployment, job, admission } = shift
  const { partitions } = deployment
  for (let partition = 0; partition < partitions; partition++) {
    const { savedBy, texts } = await inspect(deployment, partition, async (claim) => {
      const { savedBy } = claim.entry
      const isEarlier = savedBy !== null && savedBy < admission.generation
      return { savedBy, texts: isEarlier ? await claim.load() : [] }
    })
    const setting = { partition, partitions, largestBody: largestBody(deployment), admission }
    const processor = new Processor(job, { ...setting, post() {} })
    try {
      const change = processor.restore(texts, savedBy)
      if (change) shift.report({ kind: 'changed', partition, ...change })
    } finally {
      processor.close()
    }
  }
}
