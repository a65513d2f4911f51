import type { BookView } from "@haia-trace/book";
import type { MoneyState } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";

export type GuardCode =
  | "already_paid"
  | "outcome_unknown"
  | "in_flight"
  | "over_budget"
  | "stopped"
  | "not_permitted"
  | "not_paid"
  | "book_unwritable"
  | "invalid_offer"
  | "invalid_option";

/** The book's verdict on a payment. */
export interface GuardedPayment {
  /** As `haia-trace receipt show` takes it. */
  id: string;
  state: MoneyState;
  verified: boolean;
  /** The transaction, where one is known. */
  reference?: string;
  /** When to ask again, as an ISO-8601 time. Absent if waiting changes nothing. */
  safeAfter?: string;
}

export interface GuardErrorDetails {
  payment?: GuardedPayment;
  budget?: { limit: string; left: string; resetsAt?: string };
  response?: Response;
  cause?: unknown;
}

/** Why the guard did not pay, or what it knows of a payment that brought no goods. */
export class GuardError extends Error {
  override readonly name = "GuardError";
  readonly code: GuardCode;
  declare readonly payment?: GuardedPayment;
  /** For `over_budget`, in whole units. */
  declare readonly budget?: GuardErrorDetails["budget"];
  readonly #response: Response | undefined;

  constructor(code: GuardCode, message: string, { response, cause, ...facts }: GuardErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.#response = response;
    Object.assign(this, facts);
  }

  /** The seller's last answer. A logged error leaves it out, since a seller may quote the signature in it. */
  get response(): Response | undefined {
    return this.#response;
  }
}

/** Why a payment may not be made as the book stands. */
export interface Obstacle {
  error: GuardError;
  /** Finds the operations about which the chain could change the answer. */
  doubts?(view: BookView): Promise<string[]>;
}

/** To the stack too, which is what Node prints. */
export function addSentence(error: Error, sentence: string): void {
  const message = `${error.message} ${sentence}`;
  error.stack = error.stack?.replace(error.message, () => message);
  error.message = message;
}

export function invalidOption(problem: string): GuardError {
  return new GuardError("invalid_option", `The guard cannot pay: ${problem}.`);
}

/** For work on the book before a payment leaves. */
export function failClosed(cause: unknown): never {
  if (cause instanceof GuardError) throw cause;
  throw new GuardError("book_unwritable", `Nothing was paid, since the book failed: ${messageOf(cause)}`, { cause });
}
