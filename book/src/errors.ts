import { codeOf } from "@haia-trace/core/errors";

export type BookErrorCode =
  | "book_damaged"
  | "book_too_new"
  | "book_unwritable"
  | "book_busy"
  | "unreadable_run"
  | "unknown_run"
  | "unknown_finding"
  | "invalid_request";

/** A fault in the book or in what was asked of it, with the next step. */
export class BookError extends Error {
  override readonly name: string = "BookError";
  readonly code: BookErrorCode;
  readonly suggestion: string;

  constructor(code: BookErrorCode, message: string, suggestion: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.suggestion = suggestion;
  }
}

export function bookDamaged(label: string, reason: string, cause?: unknown): BookError {
  return new BookError(
    "book_damaged",
    `the book ${label && `at ${label} `}is damaged: ${reason}`,
    "Restore it from a backup, or move it aside: every run file that still exists is then read again. " +
      "Pruned runs, collected events, the chain's answers and acknowledgements are in the book alone, " +
      "so keep the damaged file; `sqlite3 FILE .recover` may get them back.",
    { cause },
  );
}

/** A fault of one run file, which must not stop the others. */
export function isFaultOfFile(error: unknown): boolean {
  const codes = ["unreadable_run", "invalid_run", "ENOENT", "EACCES", "EISDIR", "Z_DATA_ERROR", "Z_BUF_ERROR"];
  return codes.includes(codeOf(error) ?? "");
}
