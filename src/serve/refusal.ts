import { codeOf, messageOf } from "@haia-trace/core/errors";
import { CommandError } from "@haia-trace/kit/errors";

const CODES = {
  400: "bad_request",
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  413: "too_large",
  415: "unsupported_encoding",
  429: "overloaded",
  500: "internal_error",
  503: "unavailable",
} as const;

/** A request's answer, when it is not a 2xx. Its message is safe to send, and its `cause` is for the log. */
export class Refusal extends Error {
  constructor(
    readonly status: keyof typeof CODES,
    message: string,
    options?: { cause?: string },
  ) {
    super(message, options);
  }

  toJSON(): object {
    return { error: { code: CODES[this.status], message: this.message } };
  }
}

export function overloaded(): Refusal {
  return new Refusal(429, "serve is busy: send the request again shortly");
}

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof CommandError)
    return new Refusal(400, [error.message, error.suggestion].filter(Boolean).join(". "));
  const cause = messageOf(error);
  if (codeOf(error) === "unknown_finding") return new Refusal(404, `${cause}; it may have closed by itself`);
  if (codeOf(error) === "unknown_run" || codeOf(error) === "invalid_request") return new Refusal(400, cause);
  if (codeOf(error) === undefined) return new Refusal(500, "serve met a bug, which its log names", { cause });
  return new Refusal(503, "the book cannot be used just now: send the request again shortly", { cause });
}
