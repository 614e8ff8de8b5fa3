import { byId } from '../../shared/dom.js'
import { sampleFile } from '../feeds/sample.js'

export interface Choice {
  readonly source: 'quakes' | 'csv' | 'socket'
  readonly file?: File | undefined
}

/** Reports each choice of a source: a tab, or a chosen or dropped file. */
export function onChoice(choose: (choice: Choice) => void): void {
  const files = byId<HTMLInputElement>('file')
  byId('sources').addEventListener('change', ({ target }) =>
    choose({ source: (target as HTMLInputElement).value as Choice['source'] }),
  )
  files.addEventListener('change', () => {
    choose({ source: 'csv', file: files.files?.[0] })
    // Otherwise a mended file could not be chosen again.
    files.value = ''
  })
  byId('sample').addEventListener('click', () => choose({ source: 'csv', file: sampleFile() }))

  const { classList } = document.body
  document.addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return
    event.preventDefault()
    classList.add('dropping')
  })
  document.addEventListener('dragleave', () => classList.remove('dropping'))
  document.addEventListener('drop', (event) => {
    classList.remove('dropping')
    const file = event.dataTransfer?.files[0]
    if (!file) return
    event.preventDefault()
    choose({ source: 'csv', file })
  })
}

export function showChoice(choice: Choice): void {
  byId('sources').querySelector<HTMLInputElement>(`[value=${choice.source}]`)!.checked = true
  for (const panel of document.querySelectorAll<HTMLElement>('[data-source]')) {
    panel.hidden = panel.dataset.source !== choice.source
  }
}
