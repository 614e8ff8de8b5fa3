import { BehaviorSubject, catchError, defer, EMPTY, merge, NEVER, type Observable } from 'rxjs'
import { share, startWith, switchMap } from 'rxjs'
import { messageOf } from '../shared/dom.js'
import { followTheme } from '../shared/theme.js'
import { Board } from './board.js'
import type { Feed } from './feed.js'
import { sensorFile } from './feeds/csv.js'
import { earthquakes } from './feeds/earthquakes.js'
import { sensorSocket } from './feeds/socket.js'
import { MINUTE } from './format.js'
import { Memory } from './memory.js'
import { say } from './views/message.js'
import { show } from './views/show.js'
import { type Choice, onChoice, showChoice } from './views/source-picker.js'
import { Transport } from './views/transport.js'
import { watch } from './watch.js'

const NO_FEED: Feed = {
  title: 'No events yet',
  drawAs: 'lines',
  span: MINUTE,
  events: NEVER,
  rules: [],
}

const memory = new Memory()
const theme = followTheme().pipe(share({ resetOnRefCountZero: false }))
const address = memory.read<string>('address')
const choices = new BehaviorSubject<Choice>(
  address ? { source: 'socket', address } : { source: 'quakes' },
)
const restarts = new BehaviorSubject<void>(undefined)
const transport = new Transport(() => restarts.next())

function open(choice: Choice): Observable<Feed> {
  if (choice.source === 'quakes') return earthquakes(transport.speed)
  if (choice.source === 'csv') return choice.file ? sensorFile(choice.file, transport.speed) : EMPTY
  return choice.address === undefined ? EMPTY : sensorSocket(choice.address, memory)
}

/** Runs a feed, and again on each restart, with the limits as the user left them. */
function play(feed: Feed): Observable<never> {
  let board: Board | undefined
  return restarts.pipe(
    switchMap(() => {
      const limits =
        board?.limits.map(({ value }) => value) ?? feed.memory?.read<number[][]>('limits')
      board = new Board(feed, limits)
      transport.play()
      return merge(show(board, transport, theme), watch(board).pipe(catchError(report)))
    }),
  )
}

function report(error: unknown): Observable<never> {
  say(messageOf(error), 'error')
  return EMPTY
}

onChoice((choice) => choices.next(choice))
choices
  .pipe(
    switchMap((choice, index) => {
      // Only a reload resumes. The last run has stopped by now, and saved for the last time.
      if (index > 0) memory.forget()
      say('')
      showChoice(choice)
      return defer(() => open(choice)).pipe(catchError(report), startWith(NO_FEED), switchMap(play))
    }),
  )
  .subscribe()
