export {
  createFileEventReader,
  createFileEventWriter,
  createRunEventWriter,
  type FileEventReader,
  type FileEventWriter,
  listRunFiles,
  type RunWriterOptions,
  readLatestRun,
  runIdFromPath,
} from "@haia-trace/core/file";
