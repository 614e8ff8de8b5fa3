export * from '../checkpoint/node/index.js'
export * from '../network/node/index.js'
export * from '../sources/node/index.js'
