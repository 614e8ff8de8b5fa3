import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { figure, follow, setLimit } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const SENSORS = 100

describeDashboard('the monitor under load', (open) => {
  it('has bounded state and DOM after 10,000 events a second for 10 seconds', async () => {
    const { page } = await open()
    const devtools = await page.context().newCDPSession(page)
    const send = await follow(page)
    await setLimit(page, 'Time above, in seconds', 0.001)

    // Each sensor is high for ten readings and low for ten, so alarms come and go by the thousand.
    let sent = 0
    const flood = async (seconds: number) => {
      const [first, start] = [sent, performance.now()]
      while (sent < first + seconds * 10_000) {
        const due = first + Math.min(performance.now() - start, seconds * 1000) * 10
        for (; sent < due; sent++) send(`s${sent % SENSORS}`, sent % 2000 < 1000 ? 120 : 80)
        await sleep(5)
      }
    }
    const measure = async () => {
      await eventually(() => figure(page, 'received')).toBe(sent)
      await devtools.send('HeapProfiler.collectGarbage')
      return {
        matches: await figure(page, 'matches'),
        held: await figure(page, 'held'),
        heap: (await devtools.send('Runtime.getHeapUsage')).usedSize,
        // Detached nodes count too.
        nodes: (await devtools.send('Memory.getDOMCounters')).nodes,
        stored: await page.evaluate(() => JSON.stringify(sessionStorage).length),
      }
    }

    // The first run fills the chart and the list, so that the second has nothing to add.
    await flood(4)
    const before = await measure()
    await flood(10)
    const after = await measure()
    console.log(before, after)

    expect(after.matches - before.matches).toBeGreaterThan(1000)
    expect(await page.locator('.alarm').count()).toBe(200)
    expect(after.nodes).toBeLessThan(before.nodes + 100)
    // For each of two rules: a key, and at most two of its readings.
    expect(after.held).toBeGreaterThan(0)
    expect(after.held).toBeLessThanOrEqual(2 * 3 * SENSORS)
    expect(after.stored).toBeLessThan(1000 * SENSORS)
    // Keeping the events would take over 40 bytes each.
    expect(after.heap - before.heap).toBeLessThan(100_000 * 15)
  })
})
