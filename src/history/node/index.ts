export {
  type FileEventStore,
  fileEventStore,
  type FileEventStoreOptions,
} from './file-event-store.js'
