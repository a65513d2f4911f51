export { linesOf, type RunBlock, type RunLine, readRunBlocks, type Stretch } from "./lines.js";
export { createFileEventReader, type FileEventReader, readLatestRun } from "./reader.js";
export { keepOutOfGit, listRunFiles, makePrivateFolder, runIdFromPath, runStartTime } from "./runs.js";
export { createFileEventWriter, createRunEventWriter, type FileEventWriter, type RunWriterOptions } from "./writer.js";
