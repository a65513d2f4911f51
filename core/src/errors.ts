export type TraceErrorCode =
  | "invalid_template"
  | "invalid_event"
  | "invalid_run"
  | "invalid_option"
  | "torn_line"
  | "over_limit"
  | "writer_closed"
  | "write_failed"
  | "file_replaced"
  | "queue_full"
  | "delivery_failed"
  | "events_rejected";

/** A fault in the input or the environment, as opposed to a bug. */
export class TraceError extends Error {
  override readonly name: string = "TraceError";
  readonly code: TraceErrorCode;

  constructor(code: TraceErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
