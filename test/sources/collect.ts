import { firstValueFrom, toArray, type Observable } from 'rxjs'
import { vi } from 'vitest'

export const all = <T>(source: Observable<T>) => firstValueFrom(source.pipe(toArray()))

export const until = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 5 })
