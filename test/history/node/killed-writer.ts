/** Appends events until it is killed, and prints each one's time once it is stored. */
import { writeSync } from 'node:fs'
import { fileEventStore } from 'rxjs-cep/node'
import { byCustomer, login } from '../bank.js'

const store = fileEventStore(process.argv[2]!, { ...byCustomer, defaultRetention: 100 })
let at = store.query().at(-1)?.at ?? -1
setInterval(() => {
  for (let i = 0; i < 200; i++) store.append(login(++at))
  writeSync(1, `${at}\n`)
})
