// What a user does with the monitor, and reads from it.
import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import type { Page } from 'playwright-core'
import { onTestFinished } from 'vitest'
import { type ServerOptions, WebSocketServer } from 'ws'
import type { BareTab } from './bare-tab.js'
import { eventually } from './site.js'

/** A page of Playwright's, or a bare tab. */
export type AnyTab = Pick<BareTab, 'evaluate'>

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

/** The list of alarms, oldest first. */
export function alarms(tab: AnyTab) {
  return tab.evaluate(
    (selector) =>
      [...document.querySelectorAll(selector)].toReversed().map((row) => ({
        rule: row.querySelector('strong')!.textContent,
        state: row.querySelector('.badge')!.textContent,
        summary: row.querySelector('.summary')!.textContent,
        time: Date.parse(row.querySelector('time')!.dateTime),
        isAcknowledged: row.hasAttribute('data-acknowledged'),
      })),
    '.alarm',
  )
}

export const textOf = (tab: AnyTab, id: string) =>
  tab.evaluate((wanted) => document.getElementById(wanted)!.textContent, id)

export async function figure(tab: AnyTab, id: 'received' | 'held' | 'matches' | 'raised') {
  return Number((await textOf(tab, id)).replaceAll(',', ''))
}

export async function setLimit(page: Page, label: string, value: number) {
  const field = page.getByRole('spinbutton', { name: label })
  await field.fill(`${value}`)
  await field.press('Enter')
}

/** What the explanation says, by its headings. */
export function facts(page: Page) {
  return page
    .locator('#why dt')
    .evaluateAll((terms) =>
      Object.fromEntries(terms.map((dt) => [dt.textContent, dt.nextElementSibling!.textContent])),
    )
}

export function table(page: Page, id: 'statistics' | 'preview') {
  return page
    .locator(`#${id} tr`)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)))
}

export async function replayFile(page: Page, name: string, text: string) {
  await drop(page, name, text)
  await eventually(() => page.textContent('#title')).toBe(name)
  await playToEnd(page)
}

export async function playToEnd(page: Page) {
  await page.getByLabel('Speed').selectOption('No waiting')
  await button(page, 'Replay').waitFor()
}

export async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer()
      transfer.items.add(new File([file.text], file.name))
      return transfer
    },
    { name, text },
  )
  await page.dispatchEvent('main', 'dragover', { dataTransfer })
  await page.dispatchEvent('main', 'drop', { dataTransfer })
}

/** Starts a server, and gives its address and the function that sends from it. */
export async function serve(options: ServerOptions = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, ...options })
  onTestFinished(() => server.close())
  await once(server, 'listening')
  const send = (sensor: string, value: unknown) => {
    for (const client of server.clients) client.send(JSON.stringify({ sensor, value }))
  }
  return { address: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`, send, server }
}

export async function connect(page: Page, address: string) {
  await page.getByRole('radio', { name: 'WebSocket' }).check()
  await page.getByLabel('WebSocket address').fill(address)
  await button(page, 'Connect').click()
}

export const connected = (tab: AnyTab) => eventually(() => textOf(tab, 'link')).toBe('Connected')

/** Has the page follow a new server, and gives the function that sends from it. */
export async function follow(page: Page) {
  const { address, send } = await serve()
  await connect(page, address)
  await connected(page)
  return send
}

/** `follow` for a bare tab, where a sensor may be high for `seconds`, and silent for an hour. */
export async function followBare(tab: BareTab, seconds: number) {
  const { address, send } = await serve()
  const enter = async (label: string, text: string) => {
    await tab.evaluate((selector) => {
      const input = document.querySelector<HTMLInputElement>(selector)!
      input.focus()
      input.select()
    }, `[aria-label="${label}"]`)
    await tab.send('Input.insertText', { text })
    await tab.send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'Enter', text: '\r' })
  }
  await tab.evaluate(
    (radio) => document.querySelector<HTMLElement>(radio)!.click(),
    '[value=socket]',
  )
  await enter('WebSocket address', address)
  await connected(tab)
  await enter('Time above, in seconds', `${seconds}`)
  await enter('Time silent, in seconds', '3600')
  return send
}
