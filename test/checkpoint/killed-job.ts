// Reads a CSV file from its checkpoint on, and prints each alarm. killed.test.ts kills it.
import { writeSync } from 'node:fs'
import * as t from 'io-ts'
import * as cep from 'rxjs-cep'
import { fileStore, resumableCsv } from 'rxjs-cep/node'

const [file, state] = process.argv.slice(2) as [string, string]
const Reading = t.type({ at: cep.numberFromText(), sensor: t.string, value: cep.numberFromText() })

cep
  .resume(resumableCsv(file, Reading))
  .pipe(
    cep.detect(
      cep.sustained({ when: (e) => e.value > 100, for: 25 }),
      cep.partitionBy((e) => e.sensor),
      cep.eventTime((e) => e.at, { lateness: 200 }),
      // So often that many kills come in the middle of a save.
      cep.checkpoint(fileStore(state), { every: 2 }),
    ),
  )
  .subscribe(({ id, key, time }) => writeSync(1, `${id} ${key} ${time}\n`))
