export type { NetworkBuilder, NetworkRules } from './builder.js'
