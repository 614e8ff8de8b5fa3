import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright-core'
import { expect, it } from 'vitest'
import { alarms, button, figure, type AnyTab, follow, followBare, setLimit } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const HOLD = 6000

/** Starts a hold with one high reading, and gives the bounds of its deadline. */
async function startHold(tab: AnyTab, send: (sensor: string, value: number) => void) {
  const earliest = Date.now() + HOLD
  send('boiler', 120)
  await eventually(() => figure(tab, 'received')).toBe(1)
  return { earliest, latest: Date.now() + HOLD }
}

async function overheat(page: Page) {
  const send = await follow(page)
  await setLimit(page, 'Time above, in seconds', HOLD / 1000)
  await setLimit(page, 'Time silent, in seconds', 3600)
  return { send, ...(await startHold(page, send)) }
}

async function onlyAlarm(page: AnyTab, { earliest, latest }: { earliest: number; latest: number }) {
  await eventually(() => alarms(page)).toMatchObject([{ rule: 'Too high', state: 'raised' }])
  const alarm = (await alarms(page))[0]!
  expect(alarm.time).toBeGreaterThanOrEqual(earliest)
  expect(alarm.time).toBeLessThanOrEqual(latest)
  return alarm
}

describeDashboard('the monitor following a WebSocket', (open, openBare) => {
  it('stamps an alarm with its deadline, though the page was frozen then', async () => {
    const tab = await openBare()
    await tab.evaluate(
      (names) => {
        for (const name of names) {
          document.addEventListener(name, () => (sessionStorage[name] = Date.now()))
        }
      },
      ['freeze', 'resume'],
    )
    const send = await followBare(tab, HOLD / 1000)
    const deadline = await startHold(tab, send)
    await tab.send('Page.setWebLifecycleState', { state: 'frozen' })
    await sleep(deadline.latest + 2000 - Date.now())
    const thawedAt = Date.now()
    await tab.send('Page.setWebLifecycleState', { state: 'active' })

    const { time, detectedAt } = await onlyAlarm(tab, deadline)
    const timeOf = (event: string) => tab.evaluate((name) => Number(sessionStorage[name]), event)
    expect(await timeOf('freeze')).toBeLessThan(time)
    expect(await timeOf('resume')).toBeGreaterThanOrEqual(thawedAt)
    // Had any timer run in the meantime, the alarm would have been detected sooner.
    expect(detectedAt).toBeGreaterThanOrEqual(thawedAt)

    // Chromium may cut a frozen page's socket, and logs that. Readings must get through again.
    await eventually(() => {
      send('boiler', 20)
      return alarms(tab)
    }).toMatchObject([{ time, state: 'cleared' }])
    expect(tab.problems.splice(0).filter((text) => !text.includes('Back-Forward Cache'))).toEqual(
      [],
    )
  })

  it('keeps a pending alarm across a reload, and then the raised one until it clears', async () => {
    const { page } = await open()
    const { send, ...deadline } = await overheat(page)
    const reloadedAt = Date.now()
    await page.reload()
    const alarm = await onlyAlarm(page, deadline)
    expect(alarm.detectedAt).toBeGreaterThan(reloadedAt)
    expect(await figure(page, 'received')).toBe(0)

    await page.reload()
    await page.getByText('Connected.').waitFor()
    await eventually(() => figure(page, 'raised')).toBe(1)
    expect(await alarms(page)).toEqual([alarm])
    send('boiler', 20)
    await eventually(() => alarms(page)).toEqual([{ ...alarm, state: 'cleared' }])
    expect(await figure(page, 'raised')).toBe(0)
  })

  it('raises an alarm that fell due while the user was on another page', async () => {
    const { page } = await open()
    const deadline = await overheat(page)
    await page.getByRole('link', { name: 'Playground' }).click()
    await sleep(deadline.latest + 1000 - Date.now())
    const backAt = Date.now()
    await page.getByRole('link', { name: 'Monitor' }).click()
    expect((await onlyAlarm(page, deadline)).detectedAt).toBeGreaterThanOrEqual(backAt)
  })

  it('ends the alarms of a rule whose limit changes, and applies the new limit', async () => {
    const { page } = await open()
    const send = await follow(page)
    const states = async () => (await alarms(page)).map((a) => [a.summary.split(':')[0], a.state])
    await setLimit(page, 'Time silent, in seconds', 3600)
    await setLimit(page, 'Time above, in seconds', 0.1)
    send('boiler', 120)
    await eventually(states).toEqual([['boiler', 'raised']])
    await setLimit(page, 'Highest value', 150)
    send('boiler', 120)
    send('kiln', 151)
    await eventually(states).toEqual([
      ['boiler', 'rule changed'],
      ['kiln', 'raised'],
    ])
    expect(await figure(page, 'raised')).toBe(1)
  })

  it('reports a bad message and a bad address', async () => {
    const { page } = await open()
    const send = await follow(page)
    send('boiler', 'warm')
    send('boiler', 20)
    await eventually(() => figure(page, 'received')).toBe(1)
    expect(await page.textContent('#message')).toMatch(/^Skipped 1 message\..*"warm"/)
    await page.getByLabel('WebSocket address').fill('boiler room')
    await button(page, 'Connect').click()
    expect(await page.textContent('#message')).toContain('“boiler room” is not a WebSocket address')
  })
})
