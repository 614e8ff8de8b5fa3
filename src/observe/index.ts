export { type Decision, explain } from './explain.js'
export { type Figures, type Monitor, monitor } from './monitor.js'
