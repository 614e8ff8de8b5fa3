import { fromEvent, map, type Observable, of, switchMap } from 'rxjs'
import { byId } from '../shared/dom.js'
import { followTheme } from '../shared/theme.js'
import { followSetUp, type SetUp } from './address.js'
import { runInBackground } from './background.js'
import { Mistake } from './choices.js'
import { compose } from './compose.js'
import { buildForm, markFields } from './form.js'
import { print } from './print.js'
import type { Outcome } from './run.js'
import { copyCode, listExamples, showCode, showExample } from './views.js'
import { showOutcome, showRunning, showScrollCue } from './views.js'

/** Shows a set-up's code at once, and starts its run. */
function start({ choices, warnings }: SetUp): Observable<Outcome> {
  showExample(choices)
  try {
    showCode(print(compose(choices)))
  } catch (error) {
    if (!(error instanceof Mistake)) throw error
    showCode('')
    markFields(choices, error.field)
    return of({ error: error.message, warnings })
  }
  markFields(choices, undefined)
  showRunning()
  return runInBackground(choices).pipe(
    map((outcome) => ({ ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] })),
  )
}

followTheme().subscribe()
buildForm()
listExamples()
followSetUp().pipe(switchMap(start)).subscribe(showOutcome)
fromEvent(window, 'resize').subscribe(showScrollCue)
fromEvent(byId('copy'), 'click').subscribe(() => void copyCode())
