import { rulesFor, sequence } from 'rxjs-cep'

export const pattern = rulesFor<{ type: 'a'; id: string }>()(sequence({ a: 'a' }))
