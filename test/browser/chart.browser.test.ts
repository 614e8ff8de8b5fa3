import type { Page } from 'playwright-core'
import { expect, it } from 'vitest'
import { alarms, button, figure, replayFile } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const at = (minute: number) => Date.UTC(2024, 0, 1, 0, minute)
const csv = (rows: [minute: number, value: number][]) =>
  ['timestamp,value', ...rows.map(([minute, value]) => `${at(minute)},${value}`)].join('\n')

/** Whether a colour of the style sheet shows in a strip of a chart, given as shares of its width. */
function shows(page: Page, chart: string, colour: string, from: number, to: number) {
  return page.locator(`${chart} canvas`).evaluate(
    (canvas: HTMLCanvasElement, strip) => {
      const hex = getComputedStyle(canvas).getPropertyValue(`--${strip.colour}`)
      const wanted = hex.match(/\w\w/g)!.map((part) => parseInt(part, 16))
      const { width, height } = canvas
      const pen = new OffscreenCanvas(width, height).getContext('2d')!
      pen.drawImage(canvas, 0, 0)
      const { data } = pen.getImageData(
        width * strip.from,
        0,
        width * (strip.to - strip.from),
        height,
      )
      const isWanted = (start: number) =>
        data[start + 3]! > 100 &&
        wanted.every((part, channel) => Math.abs(data[start + channel]! - part) < 25)
      return data.some((_, index) => index % 4 === 0 && isWanted(index))
    },
    { colour, from, to },
  )
}

describeDashboard('the monitor’s charts', (open) => {
  it('show the whole of 36,000 readings and 300 alarms', async () => {
    const { page } = await open()
    // The first 40 minutes of every two hours are high.
    const rows = Array.from({ length: 36_000 }, (_, minute): [number, number] => [
      minute,
      minute % 120 < 40 ? 110 : 90,
    ])
    await replayFile(page, 'long.csv', csv(rows))
    expect(await figure(page, 'matches')).toBe(300)
    expect(await shows(page, '#chart', 'line-0', 0.06, 0.1)).toBe(true)
    expect(await shows(page, '#lanes', 'tint-0', 0.06, 0.1)).toBe(true)

    expect(await page.textContent('#alarms-note')).toBe('200 of 300.')
    await button(page, 'Show older').click()
    expect((await alarms(page)).map(({ time }) => time)).toEqual(
      Array.from({ length: 300 }, (_, turn) => at(turn * 120 + 30)),
    )
  })

  it('draw no line through a silence', async () => {
    const { page } = await open()
    const minutes = [0, 30, 60, 240, 270, 300]
    await replayFile(page, 'gap.csv', csv(minutes.map((minute) => [minute, 50 + minute / 10])))
    expect(await shows(page, '#chart', 'line-0', 0.1, 0.2)).toBe(true)
    expect(await shows(page, '#chart', 'line-0', 0.3, 0.7)).toBe(false)
    expect(await shows(page, '#chart', 'line-0', 0.85, 0.95)).toBe(true)
  })

  it('have room for the labels of large values, and stay in line', async () => {
    const { page } = await open()
    await page.evaluate(() => {
      const { prototype } = CanvasRenderingContext2D
      const fillText = Reflect.get(prototype, 'fillText')
      prototype.fillText = function (text, x, y) {
        if (this.textAlign === 'right') sessionStorage[text] = x - this.measureText(text).width
        fillText.call(this, text, x, y)
      }
    })
    await replayFile(
      page,
      'large.csv',
      csv([
        [0, 1_000_000],
        [10, 1_400_000],
      ]),
    )
    const leftEdge = () => page.evaluate(() => Number(sessionStorage['1,000,000']))
    await eventually(leftEdge).toBeGreaterThanOrEqual(0)
    const [chart, lanes] = await page
      .locator('.u-over')
      .evaluateAll((areas) => areas.map((area) => area.getBoundingClientRect().left))
    expect(lanes).toBe(chart)
  })
})
