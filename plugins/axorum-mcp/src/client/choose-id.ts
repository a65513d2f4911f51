import { LedgerError } from "../errors.js";
import { mintTransactionId } from "../ids.js";
import type { Intent } from "../intent/contract.js";
import { groundsOf, type Terms } from "../intent/terms.js";
import { type AttemptLog, heardAt, type IdHistory } from "./attempt-log.js";

export interface IdChoice {
  transaction: string;
  /** `minted`: no other attempt has used it, here or anywhere. `reused`: an identical intent's, whose answer was lost. */
  source: "given" | "minted" | "reused";
  /** Why nothing may be sent. */
  obstacle?: LedgerError;
}

export interface Asking {
  intent: Intent;
  terms: Terms;
  /** When the caller asked, in epoch milliseconds. It cannot have known a verdict that came later. */
  askedAt: number;
  /** The attempts of this client whose callers are still waiting. */
  awaited: ReadonlySet<unknown>;
}

/** How long another process's attempt with no ending is taken to be in flight, and not to have died. */
const IN_FLIGHT_MS = 5000;

/** Undefined if that depends on an attempt that is about to end. `isInformed` is false if the book could not be read. */
export function chooseId(asking: Asking, log: AttemptLog, isInformed: boolean): IdChoice | undefined {
  const { intent, terms, askedAt, awaited } = asking;
  if (intent.transaction !== undefined) return { transaction: intent.transaction, source: "given" };
  const minted: IdChoice = { transaction: mintTransactionId(), source: "minted" };
  if (intent.new) return minted;

  const unheard = log.unheardLike(terms, askedAt);
  const identical = unheard.find(({ grounds }) => grounds === groundsOf(terms, intent.evidence));
  if (identical) return { transaction: identical.transaction, source: "reused" };

  // The same entries on other grounds may be a reworded retry or another invoice. Either guess can be a wrong payment.
  const rivals = unheard.filter((history) => heardAt(history) === Infinity && !isAwaited(history, awaited));
  const lost = rivals.find(({ inFlight }) => ![...inFlight.values()].some(isJustBegun));
  if (lost) return { ...minted, obstacle: similarIntent(lost) };
  if (rivals.length > 0) return undefined;
  return isInformed ? minted : { ...minted, obstacle: unreadableRecord() };
}

function isAwaited({ attempts }: IdHistory, awaited: Asking["awaited"]): boolean {
  return [...attempts.keys()].every((attempt) => awaited.has(attempt));
}

function isJustBegun(time: number): boolean {
  return Math.abs(Date.now() - time) < IN_FLIGHT_MS;
}

function similarIntent({ transaction, judged }: IdHistory): LedgerError {
  const message =
    `${transaction} has the same action and entries, with another justification or evidence, and ` +
    `${judged ? "it posted, though its answer was lost" : "its outcome is unknown"}. If this is that payment, read ` +
    "that transaction back or submit under its id. If it is another payment, mark it new";
  return new LedgerError("similar_intent", message, { extras: { similar_transaction: transaction } });
}

function unreadableRecord(): LedgerError {
  const message =
    "the book cannot be read, so this may be a repeat of an intent whose answer was lost. Repair the book, give the " +
    "earlier id, or mark the intent new";
  return new LedgerError("book_unreadable", message);
}
