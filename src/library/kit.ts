// What a plugin's commands and hooks are written with. The host lends its own copy, so a plugin brings none.
import type { Book } from "@haia-trace/book";
import { type BookFlags, openProjectBook as openHostBook, withBook as withHostBook } from "@haia-trace/kit";
import type { Interfaces } from "@oclif/core";

export type {
  AssembledReceipt,
  Book,
  BookView,
  BookWriter,
  Caveats,
  ClosedHours,
  Filter,
  Finding,
  Glossary,
  Payment,
  Total,
  Unit,
} from "@haia-trace/book";
export { amountText, findingWording, unitText } from "@haia-trace/book/wording";
export { makePrivateFolder } from "@haia-trace/core/file";
export {
  alignColumns,
  answerStream,
  type BookFlags,
  bookFlags,
  CommandError,
  type CommandErrorOptions,
  counted,
  dirFlag,
  ExitCode,
  eventsDir,
  type Job,
  type JobsHook,
  jsonFlag,
  onStopSignal,
  paint,
  print,
  printJson,
  type ReportProgress,
  type Style,
  safeJson,
  safeLines,
  safeText,
  shellWord,
  TraceCommand,
  warn,
  warnOfCaveats,
  withCommas,
  withProgress,
  withView,
  writeStderr,
} from "@haia-trace/kit";
export { formatProblem, MAX_DOCUMENT_BYTES, parseYaml, readYamlFile } from "@haia-trace/kit/yaml";
export { Args, Config, Flags, type Interfaces } from "@oclif/core";
// A plugin that emits declarations must be able to name the types of its flags and arguments.
export type { Arg, BooleanFlag, CustomOptions, OptionFlag } from "@oclif/core/interfaces";

/** Opens the book that `bookFlags` name, takes in what is new, does the work, and closes it. */
export const withBook: <Result>(
  config: Interfaces.Config,
  flags: BookFlags,
  work: (book: Book) => Promise<Result>,
) => Promise<Result> = withHostBook;

/** For a command that runs for long. It calls `refresh` to take in what is new, and `close` at its end. */
export const openProjectBook: (config: Interfaces.Config, flags: BookFlags) => Promise<Book> = openHostBook;
