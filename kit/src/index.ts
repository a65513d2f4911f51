export {
  type BookFlags,
  bookFlags,
  bookOptions,
  catalogFlags,
  installedPacks,
  openProjectBook,
  templatesDirOf,
  warnOfCaveats,
  withBook,
  withView,
} from "./book.js";
export { dirFlag, eventsDir, jsonFlag, TraceCommand } from "./command.js";
export { CommandError, type CommandErrorOptions, ExitCode, reportFailure } from "./errors.js";
export { JOBS_HOOK, type Job, type JobsHook } from "./jobs.js";
export type { BookOptions } from "./open-book.js";
export {
  answerStream,
  hasReader,
  type Pieces,
  print,
  printJson,
  printJsonPieces,
  printPieces,
  reserveStdout,
  warn,
  writeStderr,
} from "./output.js";
export { type ReportProgress, withProgress } from "./progress.js";
export { onStopSignal, withCleanUp } from "./signals.js";
export {
  alignColumns,
  counted,
  paint,
  paintStderr,
  type Style,
  safeJson,
  safeLines,
  safeText,
  shellWord,
  withCommas,
} from "./text.js";
