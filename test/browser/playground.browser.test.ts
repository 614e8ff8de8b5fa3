import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { Page } from 'playwright-core'
import { expect, it, onTestFinished } from 'vitest'
import { button } from './monitor.js'
import { describeDashboard, eventually } from './site.js'

const field = (page: Page, name: string) => page.locator(`[name=${name}]`)

/** The matches as they are drawn: "a0 b2 at 2" is the a at 0 and the b at 2, emitted at 2. */
function drawn(page: Page) {
  return page.locator('#diagram svg').evaluate((svg) => {
    const ruler = [...svg.querySelectorAll('text[font-size]')]
    const beads = [...svg.querySelectorAll('circle')].map((bead) => ({
      mark: bead.nextElementSibling!.textContent,
      time: ruler.findLast((tick) => +tick.getAttribute('x')! <= bead.cx.baseVal.value)!
        .textContent,
    }))
    // After the source come the outputs, which are numbered, each followed by its events.
    const matches: { time: string; events: string[] }[] = []
    for (const { mark, time } of beads) {
      if (/\d/.test(mark)) matches.push({ time, events: [] })
      else matches.at(-1)?.events.push(mark + time)
    }
    return matches.map(({ time, events }) => `${events.join(' ')} at ${time}`)
  })
}

/** Runs each module in turn in Node, and gives what each printed. */
async function runInNode(modules: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'playground-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const imports = modules.map((code, index) => {
    writeFileSync(join(folder, `${index}.mts`), code)
    return `await import('./${index}.mts'); process.stdout.write('\\f')`
  })
  const main = join(folder, 'main.mts')
  writeFileSync(main, imports.join('\n'))
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', main])
  return stdout.split('\n\f').slice(0, -1)
}

describeDashboard('the playground', (open) => {
  async function openWith(marbles: string) {
    const { page } = await open('playground.html')
    await field(page, 'marbles').fill(marbles)
    return page
  }

  it('follows the marble string and the pattern', async () => {
    const page = await openWith('ba-b-a----|')
    expect(await drawn(page)).toEqual(['a1 b3 at 3'])
    expect(await page.textContent('#count')).toBe('1 match')
    await field(page, 'marbles').fill('ba-b-a-b-a----|')
    expect(await drawn(page)).toEqual(['a1 b3 at 3', 'a5 b7 at 7'])
    await field(page, 'pattern').selectOption('conjunction')
    expect(await drawn(page)).toEqual(['b0 a1 at 1', 'b3 a5 at 5', 'b7 a9 at 9'])
    await field(page, 'limit').fill('2')
    expect(await drawn(page)).toEqual(['b0 a1 at 1'])
    await field(page, 'pattern').selectOption('absence')
    await field(page, 'limit').fill('3')
    expect(await drawn(page)).toEqual(['a9 at 12'])
  })

  it('follows the context', async () => {
    const page = await openWith('Aa-Bab-b-|')
    expect(await drawn(page)).toEqual(['a1 b5 at 5', 'a4 b7 at 7'])
    await field(page, 'context').selectOption('partition')
    expect(await drawn(page)).toEqual(['A0 B3 at 3', 'a1 b5 at 5', 'a4 b7 at 7'])
    await field(page, 'context').selectOption('tumbling')
    await field(page, 'size').fill('4')
    expect(await drawn(page)).toEqual(['a4 b5 at 5'])
  })

  it('follows the policies', async () => {
    const page = await openWith('aabbab--|')
    expect(await drawn(page)).toEqual(['a0 b2 at 2', 'a1 b3 at 3', 'a4 b5 at 5'])
    await field(page, 'select').selectOption('last')
    expect(await drawn(page)).toEqual(['a1 b2 at 2', 'a0 b3 at 3', 'a4 b5 at 5'])
    await field(page, 'consume').selectOption('none')
    expect(await drawn(page)).toEqual(['a1 b2 at 2', 'a1 b3 at 3', 'a4 b5 at 5'])
    await field(page, 'maxMatches').fill('2')
    expect(await drawn(page)).toEqual(['a1 b2 at 2', 'a1 b3 at 3'])
    await field(page, 'maxMatches').clear()
    await field(page, 'cooldown').fill('2')
    expect(await drawn(page)).toEqual(['a1 b2 at 2', 'a4 b5 at 5'])
    await field(page, 'deferred').check()
    expect(await drawn(page)).toEqual(['a4 b5 at 8'])
  })

  it('says what is wrong with a marble string or a rule, and recovers', async () => {
    const page = await openWith('a-(b')
    expect(await page.textContent('#message')).toContain("Close each '('")
    expect(await page.locator('#diagram svg').count()).toBe(0)
    await field(page, 'marbles').fill('a-|-b')
    expect(await page.textContent('#message')).toContain('goes on after its end')
    await field(page, 'marbles').fill('a-b|')
    await field(page, 'deferred').check()
    expect(await page.textContent('#message')).toContain('select')
    await field(page, 'deferred').uncheck()
    expect(await page.textContent('#message')).toBe('')
    expect(await drawn(page)).toEqual(['a0 b2 at 2'])
  })

  it('copies code that finds the same matches in Node', async () => {
    const { page } = await open('playground.html', {
      permissions: ['clipboard-read', 'clipboard-write'],
    })
    await field(page, 'marbles').fill('a-a-b-|')
    await field(page, 'select').selectOption('last')
    await button(page, 'Copy').click()
    await eventually(() => page.textContent('#copied')).toBe('Copied')
    const code = await page.evaluate(() => navigator.clipboard.readText())

    expect(await drawn(page)).toEqual(['a2 b4 at 4'])
    expect(await runInNode([code])).toEqual(['source  a-a-b-|\noutput  ----1-|\n  1       a-b'])
  })

  it('shows the code that it ran, for every pattern, context and policy', async () => {
    const page = await openWith(`-a-aAb-Bb'\\a-c-b-<a---------b-|`)
    const shown: { code: string; diagram: string }[] = []
    const note = async () => {
      expect(await page.textContent('#message')).toBe('')
      const [code, diagram] = [await page.textContent('#code'), await page.textContent('svg desc')]
      shown.push({ code: code!, diagram: diagram! })
    }
    // Every menu ends on its first entry, which goes with all entries of the others.
    for (const name of ['pattern', 'context', 'select', 'consume']) {
      for (let index = await field(page, name).locator('option').count(); index-- > 0;) {
        await field(page, name).selectOption({ index })
        await note()
      }
    }
    await field(page, 'select').selectOption('each')
    await field(page, 'deferred').check()
    await field(page, 'cooldown').fill('3')
    await field(page, 'maxMatches').fill('2')
    await field(page, 'context').selectOption('tumbling')
    await note()

    expect(new Set(shown.map(({ diagram }) => diagram)).size).toBeGreaterThan(15)
    expect(await runInNode(shown.map(({ code }) => code))).toEqual(shown.map((one) => one.diagram))
  })
})
