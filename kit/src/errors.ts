import { stripVTControlCharacters } from "node:util";
import { codeOf, messageOf } from "@haia-trace/core/errors";
import { writeStderr } from "./output.js";
import { paintStderr, safeLines } from "./text.js";

export const ExitCode = {
  answered: 0,
  failed: 1,
  /** The answer is no. */
  refused: 3,
  outcomeUnknown: 4,
  forbiddenButPosted: 5,
} as const;

export interface CommandErrorOptions extends ErrorOptions {
  /** The next step for the user. */
  suggestion?: string;
  exit?: number;
}

/** A mistake of the user's or a fault in their environment, as opposed to a bug. */
export class CommandError extends Error {
  override readonly name: string = "CommandError";
  readonly suggestion: string | undefined;
  readonly exit: number;

  constructor(message: string, options: CommandErrorOptions = {}) {
    super(message, options);
    this.suggestion = options.suggestion;
    this.exit = options.exit ?? ExitCode.failed;
  }
}

const SYSTEM_ADVICE: Record<string, string> = {
  ENOENT: "Check the path.",
  ENOTDIR: "Check the path: part of it is a file, not a folder.",
  EEXIST: "Check the path: a file is in the way.",
  EISDIR: "Name a file, not a folder.",
  EACCES: "Check the permissions.",
  EPERM: "Check the permissions.",
  EROFS: "Choose a folder that can be written to.",
  ENOSPC: "Free some disk space and try again.",
  EFBIG: "Raise the limit on file size and try again.",
};

/** What our errors, the book's and oclif's may carry. */
interface Advised {
  suggestion?: string;
  oclif?: { exit?: number };
  suggestions?: string[];
}

/** The one place where a failure is printed. Returns the exit status. */
export function reportFailure(error: unknown): number {
  const { oclif, suggestion, suggestions } = (error ?? {}) as Advised;
  if (codeOf(error) === "EEXIT") return oclif?.exit ?? ExitCode.failed;

  const isOurs = error instanceof CommandError;
  const isBug = !isOurs && !oclif && codeOf(error) === undefined;
  const advice = suggestion ?? suggestions?.join("\n") ?? SYSTEM_ADVICE[codeOf(error) ?? ""];
  const nextStep = isBug
    ? "This is a bug in haia-trace or a plugin. Set HAIA_TRACE_DEBUG=1 to see where it happened."
    : advice;

  // oclif colours parts of its own messages.
  const message = oclif ? stripVTControlCharacters(messageOf(error)) : messageOf(error);
  writeStderr(`${paintStderr("red", "Error:")} ${safeLines(message)}`);
  if (nextStep) writeStderr(safeLines(nextStep));
  if (process.env.HAIA_TRACE_DEBUG && error instanceof Error) writeStderr(safeLines(error.stack ?? ""));
  return isOurs ? error.exit : ExitCode.failed;
}
