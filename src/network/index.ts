export type { NetworkBuilder, NetworkRules } from './builder.js'
export { certainty, certaintyOf, type CertaintyOptions } from './certainty.js'
export { caused, lineage, type Lineage, lineageOf } from './lineage.js'
export { toMermaid } from './to-mermaid.js'
