export { type Decision, explain } from './explain.js'
export { type Journal, journal, type JournalEntry, type JournalOptions } from './journal.js'
export { type Figures, type Monitor, monitor } from './monitor.js'
