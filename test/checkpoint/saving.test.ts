import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Window } from 'happy-dom'
import { config, lastValueFrom, of, Subject, tap, toArray } from 'rxjs'
import { type CepError, type CheckpointOptions, type CheckpointStore, webStore } from 'rxjs-cep'
import { fileStore } from 'rxjs-cep/node'
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { a, type Event, tick, times, unanswered } from './events.js'
import { collect, memoryStore } from './support.js'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

/** The deadlines that a checkpoint has pending. */
const pendingIn = (text: string | undefined) =>
  times(collect(of(tick(1e6)).pipe(unanswered(memoryStore(text)))))

function start(store: CheckpointStore, options?: CheckpointOptions) {
  const source = new Subject<Event>()
  const seen: unknown[] = []
  const subscription = source.pipe(unanswered(store, options)).subscribe({
    next: ({ time }) => seen.push(time),
    error: (error: CepError) => seen.push(`${error.code}: ${error.message}`),
    complete: () => seen.push('complete'),
  })
  return { source, seen, subscription }
}

describe('when it saves', () => {
  it('saves once per interval of changes, and holds no timer in between', () => {
    const store = memoryStore()
    const { source } = start(store, { every: 100 })
    source.next(a(0))
    vi.advanceTimersByTime(99)
    source.next(a(1))
    expect(store.saves).toBe(0)
    vi.advanceTimersByTime(1)
    expect(vi.getTimerCount()).toBe(0)
    vi.advanceTimersByTime(10_000)
    expect(store.saves).toBe(1)
    expect(pendingIn(store.text)).toEqual([10, 11])
  })

  it('saves while a synchronous source keeps timers from firing', () => {
    const store = memoryStore()
    const slowly = tap<Event>(() => vi.setSystemTime(Date.now() + 60))
    collect(of(a(0), a(1), a(2), a(3)).pipe(slowly, unanswered(store, { every: 100 })))
    // At 120, at 240 and at the end.
    expect(store.saves).toBe(3)
  })

  it('saves on saveOn, and lets go of it', () => {
    const store = memoryStore()
    const saveOn = new Subject<void>()
    const { source, subscription } = start(store, { every: Infinity, saveOn })
    source.next(a(0))
    expect([store.saves, vi.getTimerCount()]).toEqual([0, 0])
    saveOn.next()
    expect(pendingIn(store.text)).toEqual([10])
    subscription.unsubscribe()
    expect([saveOn.observed, source.observed]).toEqual([false, false])
  })
})

describe('a failed save', () => {
  const full = () => {
    const store = memoryStore()
    const save = vi.spyOn(store, 'save').mockImplementation(() => {
      throw new Error('disk full')
    })
    return { store, save }
  }

  it('ends the stream', () => {
    const { store, save } = full()
    const { source, seen } = start(store)
    vi.advanceTimersByTime(5000)
    expect(seen).toEqual([
      expect.stringMatching(/^storage: .* memory could not be saved.*disk full/),
    ])
    expect(save).toHaveBeenCalledOnce()
    expect(source.observed).toBe(false)
  })

  it('takes the place of completion', () => {
    const { source, seen } = start(full().store)
    source.complete()
    expect(seen).toEqual([expect.stringMatching(/disk full/)])
  })

  it('goes to onError, and is tried again with no further event', () => {
    const { store, save } = full()
    const onError = vi.fn()
    const { source, seen } = start(store, { onError })
    source.next(a(0))
    vi.advanceTimersByTime(2000)
    expect(onError).toHaveBeenCalledTimes(2)
    save.mockRestore()
    vi.advanceTimersByTime(1000)
    expect(pendingIn(store.text)).toEqual([10])
    expect(seen).toEqual([])
  })

  it('is reported as unhandled after unsubscription', () => {
    const report = (config.onUnhandledError = vi.fn())
    onTestFinished(() => void (config.onUnhandledError = null))
    start(full().store).subscription.unsubscribe()
    vi.runAllTimers()
    expect(report).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: 'storage' }))
  })
})

describe('an asynchronous store', () => {
  function slowStore(text?: string) {
    const delay = () => new Promise((resolve) => setTimeout(resolve, 50))
    const store = {
      name: 'slow',
      text,
      written: [] as string[],
      busy: false,
      load: () => delay().then(() => store.text),
      async save(next: string) {
        if (store.busy) throw new Error('two saves overlap')
        store.busy = true
        await delay()
        store.written.push((store.text = next))
        store.busy = false
      },
    }
    return store
  }

  it('loses no event of a hot source while it loads', async () => {
    const earlier = memoryStore()
    collect(of(a(0)).pipe(unanswered(earlier)))
    const { source, seen } = start(slowStore(earlier.text))
    source.next(a(1))
    source.next(tick(20))
    source.complete()
    await vi.advanceTimersByTimeAsync(99)
    expect(seen).toEqual([10, 11])
    await vi.advanceTimersByTimeAsync(1)
    expect(seen).toEqual([10, 11, 'complete'])
  })

  it('writes one at a time, and skips to the latest state', async () => {
    const store = slowStore()
    const { source, seen } = start(store, { every: 0 })
    await vi.advanceTimersByTimeAsync(60)
    for (const at of [0, 1, 2]) source.next(a(at))
    await vi.advanceTimersByTimeAsync(1000)
    expect(store.written.map(pendingIn)).toEqual([[], [10, 11, 12]])
    expect(seen).toEqual([])
  })

  it('makes the next subscription wait for the last save', async () => {
    const store = slowStore()
    const first = start(store, { every: 0 })
    await vi.advanceTimersByTimeAsync(60)
    first.source.next(a(0))
    first.subscription.unsubscribe()
    const second = lastValueFrom(of(tick(20)).pipe(unanswered(store), toArray()))
    await vi.runAllTimersAsync()
    expect(times(await second)).toEqual([10])
  })

  it('reports a failed load or save', async () => {
    const offline = () => Promise.reject(new Error('offline'))
    const unread = start({ ...slowStore(), load: offline })
    const unsaved = start({ ...slowStore(), save: offline })
    await vi.advanceTimersByTimeAsync(2000)
    expect(unread.seen).toEqual([expect.stringMatching(/could not be read.*offline/)])
    expect(unsaved.seen).toEqual([expect.stringMatching(/could not be saved.*offline/)])
    expect([unread.source.observed, unsaved.source.observed]).toEqual([false, false])
  })
})

it('webStore keeps a checkpoint under its key', () => {
  const { localStorage } = new Window()
  collect(of(a(0)).pipe(unanswered(webStore(localStorage, 'one'))))
  const later = (key: string) => collect(of(tick(20)).pipe(unanswered(webStore(localStorage, key))))
  expect(times(later('two'))).toEqual([])
  expect(times(later('one'))).toEqual([10])
})

describe('fileStore', () => {
  let folder: string
  beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'checkpoint-'))))
  afterEach(() => rmSync(folder, { recursive: true }))

  it('makes its folder, and has saved by the time unsubscribe returns', () => {
    const path = join(folder, 'new', 'rule')
    const { source, subscription } = start(fileStore(path))
    source.next(a(0, 'ключ'))
    subscription.unsubscribe()
    expect(readdirSync(join(folder, 'new'))).toEqual(['rule'])
    expect(collect(of(tick(20)).pipe(unanswered(fileStore(path))))).toMatchObject([{ key: 'ключ' }])
  })

  it('leaves the old file whole when a write fails', () => {
    const path = join(folder, 'rule')
    collect(of(a(0)).pipe(unanswered(fileStore(path))))
    mkdirSync(`${path}.tmp`)
    expect(() => collect(of(a(1)).pipe(unanswered(fileStore(path))))).toThrow(/could not be saved/)
    expect(pendingIn(readFileSync(path, 'utf8'))).toEqual([10])
  })

  it('does not take an unreadable file for a missing one', () => {
    expect(() => collect(of(a(0)).pipe(unanswered(fileStore(folder))))).toThrow(/could not be read/)
  })
})
