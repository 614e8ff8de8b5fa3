export { eventTime, type EventTimeOptions } from './event-time.js'
export { inclusive } from './inclusive.js'
export { partitionBy, type PartitionOptions } from './partition-by.js'
