import { expect, it } from 'vitest'
import { figure, playToEnd } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

describeDashboard('the content security policy and the console', (open) => {
  // Code that the test evaluates is exempt from the policy, so the page must load this itself.
  it.each(['index.html', 'playground.html'])('%s forbids eval', async (path) => {
    const { page, problems } = await open(path)
    await page.route('**/probe.js', (route) =>
      route.fulfill({ contentType: 'text/javascript', body: `new Function('')` }),
    )
    await page.addScriptTag({ url: './probe.js' })
    await eventually(async () => problems).toEqual(
      expect.arrayContaining([expect.stringMatching(/^EvalError/), 'The policy blocked eval']),
    )
    problems.length = 0
  })

  it('a tour of both pages breaks no rule of the policy, and logs no error', async () => {
    const { page, problems } = await open()
    await playToEnd(page)
    expect(await figure(page, 'matches')).toBeGreaterThan(0)
    await page.locator('.alarm').first().click()
    await page.getByLabel('Switch between light and dark').click()
    for (const name of ['Sensor CSV', 'WebSocket', 'Earthquakes']) {
      await page.getByRole('radio', { name }).check()
    }
    await page.getByRole('link', { name: 'Playground' }).click()
    await page.locator('#diagram svg').waitFor()
    expect(problems).toEqual([])
  })
})
