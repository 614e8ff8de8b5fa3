// Playwright keeps its pages visible, and chromium won't freeze a visible page. It also has every
// WebSocket frame copied to Node, which throttles a fast feed. A bare tab has neither trouble.
import type { Browser, CDPSession } from 'playwright-core'

/** A tab that Playwright leaves alone, driven by the DevTools protocol. */
export interface BareTab {
  readonly send: CDPSession['send']
  /** Runs a function in the page. Its argument and its result travel as JSON. */
  readonly evaluate: <Result, Given>(run: (given: Given) => Result, given: Given) => Promise<Result>
  /** Errors and warnings in the console, and uncaught exceptions. */
  readonly problems: string[]
  readonly close: () => Promise<unknown>
}

interface Message {
  readonly id?: number
  readonly result?: unknown
  readonly error?: { readonly message: string }
  readonly method?: string
  readonly params?: { readonly type?: string; readonly entry?: { readonly level: string } }
}

export async function openBareTab(browser: Browser, url: string) {
  const problems: string[] = []
  const session = await browser.newBrowserCDPSession()
  const { browserContextId } = await session.send('Target.createBrowserContext')
  const blank = { url: 'about:blank', width: 1280, height: 800, browserContextId }
  const { targetId } = await session.send('Target.createTarget', blank)
  const { sessionId } = await session.send('Target.attachToTarget', { targetId })

  // Replies are awaited by their id, and events by their name.
  const waiting = new Map<unknown, (message: Message) => void>()
  const next = (key: unknown) => new Promise<Message>((resolve) => waiting.set(key, resolve))
  session.on('Target.receivedMessageFromTarget', ({ message: text }) => {
    const message = JSON.parse(text) as Message
    if (isProblem(message)) problems.push(text)
    waiting.get(message.id ?? message.method)?.(message)
  })

  const send = (async (method: string, params?: object) => {
    const id = waiting.size
    const reply = next(id)
    const message = JSON.stringify({ id, method, params })
    await session.send('Target.sendMessageToTarget', { sessionId, message })
    const { result, error } = await reply
    if (error) throw new Error(`${method}: ${error.message}`)
    return result
  }) as BareTab['send']

  const tab: BareTab = {
    send,
    problems,
    async evaluate(run, given) {
      const expression = `(${run.toString()})(${JSON.stringify(given)})`
      const reply = await send('Runtime.evaluate', { expression, returnByValue: true })
      if (reply.exceptionDetails) throw new Error(reply.result.description)
      return reply.result.value
    },
    close: () => session.send('Target.disposeBrowserContext', { browserContextId }),
  }
  await Promise.all([send('Runtime.enable'), send('Log.enable'), send('Page.enable')])
  await Promise.all([next('Page.loadEventFired'), send('Page.navigate', { url })])
  return tab
}

function isProblem({ method, params }: Message): boolean {
  const level = params?.entry?.level ?? params?.type
  return method === 'Runtime.exceptionThrown' || level === 'error' || level === 'warning'
}
