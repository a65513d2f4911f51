import type { Book } from "@haia-trace/book";
import type { Permit } from "@haia-trace/core";
import { createReporter, isRecord, messageOf, spellingHint } from "@haia-trace/core/adapter";
import { parseEndpoints } from "@haia-trace/kit/rpc";
import { hasMethod } from "../capture/observe.js";
import type { CaptureOptions } from "../capture/options.js";
import { type Budget, checkedBudget } from "./budget.js";
import { invalidOption } from "./error.js";

export interface GuardOptions extends Pick<CaptureOptions<Request>, "tags" | "purchase"> {
  /** From `openBook`. Guards that share a book share its purchases and its spending. */
  book: Book;
  /** `[NETWORK=]URL`, one for each network. They are asked only about a payment in doubt. */
  rpc?: string | readonly string[];
  /** On EVM chains, takes a block as final once it is this deep, and not when the node says so. */
  confirmations?: number;
  budgets?: readonly Budget[];
  permit?: Permit;
  /** How long a paid request may go unanswered before it is sent again. By default, as long as `fetch` waits. */
  timeoutMs?: number;
  /** Told of faults that do not stop a call. By default, each kind goes to stderr once. */
  onError?: CaptureOptions["onError"];
}

export interface PurchaseInit extends RequestInit {
  /** Your name for what is being bought. It is paid at most once, for ever. */
  purchase?: string | number;
  /** Added to the guard's own tags. */
  tags?: Record<string, string | number | boolean>;
}

export interface Settings extends GuardOptions {
  rpc: readonly string[];
  budgets: readonly Budget[];
  report(error: unknown): void;
}

const OPTIONS = ["book", "rpc", "confirmations", "budgets", "permit", "timeoutMs", "onError", "tags", "purchase"];
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A misspelt or mistyped option would leave a limit unenforced, so each one is refused. */
export function settingsOf(options: GuardOptions): Settings {
  if (!isRecord(options) || !hasMethod(options.book, "totals")) {
    throw invalidOption('it needs a book, as in { book: await openBook(".trace") }');
  }
  const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (stray !== undefined) throw invalidOption(`it has no option "${stray}"${spellingHint(stray, OPTIONS)}`);
  const { book, permit, budgets = [], timeoutMs = 1, confirmations = 0 } = options;
  if (permit !== undefined && !hasMethod(permit, "request")) throw invalidOption("the permit has no request method");
  if (!Array.isArray(budgets)) throw invalidOption("budgets must be a list");
  if (!Number.isInteger(timeoutMs) || timeoutMs < 1 || timeoutMs > LONGEST_TIMER_MS) {
    throw invalidOption("timeoutMs must be a positive whole number");
  }
  if (!Number.isInteger(confirmations) || confirmations < 0)
    throw invalidOption("confirmations must be a whole number");
  return {
    ...options,
    rpc: checkedEndpoints([options.rpc ?? []].flat()),
    budgets: budgets.map((budget, at) => checkedBudget(budget, `budget ${at + 1}`, book.glossary)),
    report: createReporter(options.onError),
  };
}

function checkedEndpoints(values: string[]): string[] {
  try {
    parseEndpoints(values.map(String));
  } catch (error) {
    throw invalidOption(messageOf(error).replace("--rpc", "rpc"));
  }
  return values.map(String);
}
