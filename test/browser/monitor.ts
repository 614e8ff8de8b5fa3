// What a user does with the monitor, and reads from it.
import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import type { Page } from 'playwright-core'
import { onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

/** The list of alarms, oldest first. */
export function alarms(page: Page) {
  return page.locator('.alarm').evaluateAll((rows) =>
    rows.toReversed().map((row) => ({
      rule: row.querySelector('strong')!.textContent,
      state: row.querySelector('.badge')!.textContent,
      summary: row.querySelector('.summary')!.textContent,
      time: Date.parse(row.querySelector('time')!.dateTime),
      detectedAt: Number(row.querySelector('time')!.dataset.detectedAt),
    })),
  )
}

export async function figure(page: Page, id: 'received' | 'held' | 'matches' | 'raised') {
  return Number((await page.textContent(`#${id}`))!.replaceAll(',', ''))
}

export async function setLimit(page: Page, label: string, value: number) {
  await page.getByLabel(label).fill(`${value}`)
  await page.getByLabel(label).press('Enter')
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

/** Has the page follow a new server, and gives the function that sends from it. */
export async function follow(page: Page) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 })
  onTestFinished(() => server.close())
  await once(server, 'listening')
  await page.getByRole('radio', { name: 'WebSocket' }).check()
  const { port } = server.address() as AddressInfo
  await page.getByLabel('WebSocket address').fill(`ws://127.0.0.1:${port}`)
  await button(page, 'Connect').click()
  await page.getByText('Connected.').waitFor()
  return (sensor: string, value: unknown) => {
    for (const client of server.clients) client.send(JSON.stringify({ sensor, value }))
  }
}
