import type { Page } from 'playwright-core'
import { expect, it } from 'vitest'
import { alarms, button, drop, figure, playToEnd } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const at = (minute: number) => Date.UTC(2024, 0, 1, 0, minute)
const row = (minute: number, sensor: string, value: number | string) =>
  `${new Date(at(minute)).toISOString()},${sensor},${value}`
const csv = (rows: string[]) => ['timestamp,sensor,value', ...rows].join('\n')
const everyTenMinutes = (sensor: string, values: number[]) =>
  values.map((value, index) => row(index * 10, sensor, value))

async function replay(page: Page, name: string, text: string) {
  await drop(page, name, text)
  await eventually(() => page.textContent('#title')).toBe(name)
  await playToEnd(page)
}

describeDashboard('the monitor with a dropped CSV', (open) => {
  it('raises and clears alarms at the times that the rules give', async () => {
    const { page } = await open()
    // The boiler is high from minute 10 to 60, and then from 70 for exactly 30, which is not more.
    const boiler = [90, 101, 102, 103, 104, 105, 99, 101, 101, 101, 99]
    await replay(page, 'plant.csv', csv([...everyTenMinutes('boiler', boiler), row(5, 'pump', 7)]))

    expect(await alarms(page)).toMatchObject([
      { rule: 'Too high', state: 'cleared', time: at(40) },
      { rule: 'No signal', state: 'raised', time: at(65) },
    ])
    expect([await figure(page, 'received'), await figure(page, 'raised')]).toEqual([12, 1])
    await page.locator('.alarm', { hasText: 'boiler' }).click()
    await eventually(() => page.textContent('#why')).toContain(
      '4 events highlighted, in a window of 30 min. Cleared 20 min later.',
    )
  })

  it('has a sample that sets off both rules', async () => {
    const { page } = await open()
    await page.getByRole('radio', { name: 'Sensor CSV' }).check()
    await button(page, 'Try a sample').click()
    await eventually(() => page.textContent('#title')).toBe('made-up-sensors.csv')
    await playToEnd(page)
    const rules = new Set((await alarms(page)).map(({ rule }) => rule))
    expect(rules).toEqual(new Set(['Too high', 'No signal']))
  })

  it('skips bad rows, and says how many and where', async () => {
    const { page } = await open()
    const rows = [row(0, 'a', 1), row(1, 'a', 'warm'), 'soon,a,3', row(3, 'a', 4)]
    await replay(page, 'rough.csv', csv(rows))
    expect(await page.textContent('#message')).toMatch(/^Skipped 2 rows\..*line 3.*"warm"/)
    expect(await figure(page, 'received')).toBe(2)
  })

  it.each([
    ['is empty', '', /bad\.csv is empty/],
    ['has other columns', 'a,b\n1,2', /bad\.csv has no header with .*"timestamp", "value"/],
    ['is not text', 'PK\u0003\u0004\u0000\u0000', /bad\.csv has no header/],
    ['has only a header', csv([]), /bad\.csv has no usable readings\. It has no rows/],
    ['has no good row', csv(['soon,a,3']), /bad\.csv has no usable readings.*line 2.*"soon"/],
  ])('says so if the file %s, and then takes a good one', async (_, text, message) => {
    const { page } = await open()
    await drop(page, 'bad.csv', text)
    await eventually(() => page.textContent('#message[data-tone=error]')).toMatch(message)
    expect(await button(page, 'Restart').isVisible()).toBe(false)
    await replay(page, 'good.csv', csv([row(0, 'a', 1)]))
    expect(await page.textContent('#message')).toBe('')
  })

  it('shows markup in cells and in the name as text', async () => {
    const { page } = await open()
    const markup = '<img class=planted src=x alt=`y`>'
    const rows = [...everyTenMinutes(markup, [101, 101, 101, 101, 101]), row(0, 'a', markup)]
    await replay(page, `${markup}.csv`, csv(rows))
    await page.locator('.alarm').click()
    for (const place of ['#title', '#message', '#legend', '.alarm', '#why .lead', '#why ol']) {
      await eventually(() => page.textContent(place)).toContain(markup)
    }
    expect(await page.locator('.planted').count()).toBe(0)
  })
})
