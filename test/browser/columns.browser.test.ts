import { expect, it } from 'vitest'
import { drop, table } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const APRIL = '3 Apr 2024, 10:00:00'

describeDashboard('the monitor choosing the columns of a CSV', (open) => {
  it('guesses them, and shows what it read', async () => {
    const { page } = await open()
    for (const [text, first] of [
      ['timestamp,sensor_id,value\n2024-04-03T10:00Z,17,1.5', [APRIL, '17', '1.5']],
      ['Time,Temperature\n2024-04-03 10:00,2.5', [APRIL, 'sensor', '2.5']],
      [
        'Cold room\nDate;Time;Where;°C\n03/04/2024;10:00;door;3,5\n13/04/2024;10:00;door;4',
        [APRIL, 'door', '3.5'],
      ],
      ['2024-04-03T10:00Z\t4.5\n2024-04-03T10:01Z\t5', [APRIL, 'sensor', '4.5']],
    ] as const) {
      await drop(page, 'some.csv', text)
      await eventually(async () => (await table(page, 'preview'))[0]).toEqual(first)
      expect(await page.locator('#preview').isVisible()).toBe(true)
      expect(await page.textContent('#message')).toBe('')
    }
  })

  it('asks about dates that could be read in two ways', async () => {
    const { page } = await open()
    await drop(page, 'dates.csv', 'timestamp,value\n03/04/2024 10:00,1')
    await eventually(() => page.textContent('#message')).toBe(
      'No row of dates.csv can be read. Choose its columns, and how its dates are written.',
    )
    await page.getByLabel('Dates are written').selectOption('Day first: 31/12/2024')
    await eventually(() => table(page, 'preview')).toEqual([[APRIL, 'sensor', '1']])
    await page.getByLabel('Dates are written').selectOption('Month first: 12/31/2024')
    await page.getByLabel('Time zone').selectOption('Asia/Tokyo')
    await eventually(() => table(page, 'preview')).toEqual([
      ['4 Mar 2024, 01:00:00', 'sensor', '1'],
    ])
    expect(await page.textContent('#message')).toBe('')
  })

  it('warns of sensors that may be merged, until their column is chosen', async () => {
    const { page } = await open()
    await drop(page, 'lines.csv', 'time,line,temp\n2024-04-03 10:00,1,20\n2024-04-03 10:00,2,30')
    await eventually(() => page.textContent('#message')).toContain('Rows share a time')
    await page.getByLabel('Sensor column').selectOption('line')
    await eventually(() => page.locator('#legend li').allTextContents()).toEqual(['1', '2'])
    expect(await page.textContent('#message')).toBe('')
  })
})
