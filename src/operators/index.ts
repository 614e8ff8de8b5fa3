export { derive } from './derive.js'
export { detect } from './detect.js'
export { andThen } from './and-then.js'
export { network, type NetworkOutput } from './network.js'
