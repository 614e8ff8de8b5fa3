import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright-core'
import { lastValueFrom, type OperatorFunction, skip, toArray } from 'rxjs'
import { detect, eventTime, type Match } from 'rxjs-cep'
import { expect, it } from 'vitest'
import type { Quake } from '../../examples/earthquakes/quakes.js'
import * as rules from '../../examples/earthquakes/rules.js'
import { readWeek } from '../../examples/earthquakes/week.js'
import { alarms, button, figure, playToEnd, setLimit } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

function inNode<M extends Match>(rule: OperatorFunction<Quake, M>, skipped = 0) {
  const timed = detect(
    rule,
    eventTime((quake) => quake.time),
  )
  return lastValueFrom(readWeek().pipe(skip(skipped), timed, toArray()))
}

/** Each match as its time, and something that its row must say. */
async function rows<M extends Match>(matches: Promise<M[]>, says: (match: M) => string) {
  return (await matches).map((match) => [match.time, expect.stringContaining(says(match))])
}

const swarmRows = (radius: number, skipped = 0) =>
  rows(inNode(rules.swarms(radius), skipped), ({ events }) => events.first.place)

async function shown(page: Page, name: string) {
  const own = (await alarms(page)).filter(({ rule }) => rule === name)
  return own.map(({ time, summary }) => [time, summary])
}

async function pause(page: Page) {
  await button(page, 'Pause').click()
  await button(page, 'Play').waitFor()
  return figure(page, 'received')
}

describeDashboard('the monitor replaying earthquakes', (open) => {
  it('shows the same matches as Node, whatever the speed and the time zone', async () => {
    const { page } = await open('', { timezoneId: 'Asia/Kathmandu' })
    await page.getByLabel('Speed').selectOption('6 hours a second')
    await eventually(() => figure(page, 'matches')).toBeGreaterThan(0)
    await playToEnd(page)

    const expected = {
      Swarm: await swarmRows(50),
      'Both sides': await rows(inNode(rules.bothHemispheres()), (m) => m.events.south.place),
      'No aftershock': await rows(inNode(rules.withoutAftershock()), (m) => m.events.after.place),
      'Busy network': await rows(inNode(rules.busyNetworks()), (m) => `${m.key}: ${m.value} `),
    }
    for (const [name, matches] of Object.entries(expected)) {
      expect(matches, name).not.toEqual([])
      expect(await shown(page, name), name).toEqual(matches)
    }
    expect(await figure(page, 'matches')).toBe(Object.values(expected).flat().length)
    const last = await lastValueFrom(readWeek())
    expect(await page.textContent('#clock')).toContain(new Date(last.time).toJSON().slice(11, 19))
  })

  it('stands still while paused, and goes on from there', async () => {
    const { page } = await open()
    const received = await pause(page)
    await sleep(1500)
    expect(await figure(page, 'received')).toBe(received)
    await button(page, 'Play').click()
    await eventually(() => figure(page, 'received')).toBeGreaterThan(received)
  })

  it('swaps one rule when its limit changes, and keeps the limit for a replay', async () => {
    const { page } = await open()
    await eventually(() => figure(page, 'matches')).toBeGreaterThan(0)
    const received = await pause(page)
    const before = await shown(page, 'Swarm')
    await setLimit(page, 'Swarm radius, in km', 5)
    await button(page, 'Play').click()
    await playToEnd(page)

    const after = await swarmRows(5, received)
    expect(after.length).toBeGreaterThan(0)
    expect(after.length).toBeLessThan((await swarmRows(50, received)).length)
    expect(await shown(page, 'Swarm')).toEqual([...before, ...after])
    expect(await shown(page, 'No aftershock')).toHaveLength(3)

    await button(page, 'Replay').click()
    const whole = await swarmRows(5)
    await eventually(() => shown(page, 'Swarm')).toEqual(whole)
  })

  it('highlights and explains the selected alarm', async () => {
    const { page } = await open()
    await playToEnd(page)
    const picture = () =>
      page.locator('#chart canvas').evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL())
    const overview = await picture()
    const { events } = (await inNode(rules.swarms())).at(-1)!
    await page.locator('.alarm', { hasText: 'Swarm' }).first().click()

    await eventually(() => page.textContent('#why')).toContain('4 events highlighted')
    // Each quake could have had either role, but is shown only in the one that it has here.
    expect(await page.locator('#why li span').allTextContents()).toEqual([
      expect.stringContaining(`${events.first.place} fitted first`),
      ...events.others.map(({ place }) => expect.stringContaining(`${place} fitted others`)),
      'the rule fired',
    ])
    expect(await picture()).not.toBe(overview)
    await button(page, 'Show all').click()
    await eventually(() => page.textContent('#why')).toContain('Select an alarm')
  })
})
