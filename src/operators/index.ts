export { derive } from './derive.js'
export { detect } from './detect.js'
