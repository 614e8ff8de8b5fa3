export * from '../checkpoint/node/index.js'
export * from '../history/node/index.js'
export * from '../sources/node/index.js'
