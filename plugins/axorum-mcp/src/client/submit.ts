import { isRecord } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { mintTransactionId } from "../ids.js";
import { checkIntent } from "../intent/check.js";
import { type Intent, USAGE_MOVES } from "../intent/contract.js";
import { type Terms, termsOf } from "../intent/terms.js";
import { wireContent } from "../intent/wire.js";
import type { Settings } from "./config.js";
import { type IdHistory, isOpen } from "./journal.js";
import type { Request } from "./request.js";
import type { FailedSubmission, JudgedSubmission, Judgement, Submission } from "./results.js";
import { type Ending, type Failure, type Pin, sendPinned } from "./send.js";
import type { Trail } from "./trail.js";

export interface SubmitContext {
  settings: Settings;
  trail: Trail;
  pin: Pin;
  request: Request;
  onStart?: (transaction: string) => void;
}

interface Attempt {
  transaction: string;
  /** The id is new, so no other attempt has used it, here or anywhere. */
  isMinted: boolean;
  terms: Terms;
  record(kind: Parameters<Trail["record"]>[0], fields: object): void;
  /** What every result says. */
  stamp(): Pick<Submission, "transaction" | "sandbox" | "recorded">;
}

/** Throws only for an invalid intent, before anything is sent. Every other ending is a result that has the id. */
export async function submit(given: unknown, context: SubmitContext): Promise<Submission> {
  const { settings, trail, pin, request } = context;
  const intent = checkIntent(given);
  const content = wireContent(intent);
  const attempt = newAttempt(intent, await termsOf(intent, content), context);
  const { transaction, isMinted, terms } = attempt;

  if (!isMinted) trail.catchUp();
  const earlier = termsThatMayStand(trail.journal.get(transaction));
  attempt.record("submitted", { minted: isMinted, ...movesOf(intent) });
  context.onStart?.(transaction);

  // An older ledger answers a known id with its stored verdict, whatever is sent, which would pass for this intent's.
  const ending: Ending =
    earlier && earlier.effect_hash !== terms.effect_hash
      ? reused("not_sent", "this id was already used for an intent with other content")
      : await sendPinned({ agent: settings.agentUri, transaction, ...content }, pin, request);

  if (!("judgement" in ending)) return failed(attempt, ending, trail);
  if (!isMinted && !earlier && isForOtherJustification(ending.judgement, terms)) {
    return failed(attempt, reused("rejected", "the ledger holds this id with another justification"), trail);
  }
  return judged(attempt, ending.judgement);
}

function newAttempt(intent: Intent, terms: Terms, { trail, settings }: SubmitContext): Attempt {
  const transaction = intent.transaction ?? mintTransactionId();
  const attempt = crypto.randomUUID();
  let recorded = true;
  return {
    transaction,
    isMinted: intent.transaction === undefined,
    terms,
    record(kind, fields): void {
      if (!trail.record(kind, transaction, terms, { attempt, ...fields })) recorded = false;
    },
    stamp: () => ({ transaction, sandbox: settings.isSandbox, recorded }),
  };
}

function termsThatMayStand(history: IdHistory | undefined): Terms | undefined {
  return history && (history.judged || isOpen(history)) ? history.terms : undefined;
}

function movesOf(intent: Intent): object {
  const keys = ["entries", "evidence", "fulfills", "rail", ...USAGE_MOVES] as const;
  return Object.fromEntries(keys.map((key) => [key, intent[key]]));
}

function reused(outcome: Failure["outcome"], message: string): Failure {
  return { outcome, error: new LedgerError("transaction_reused", message) };
}

function isForOtherJustification({ justification_hash: hash }: Judgement, terms: Terms): boolean {
  return typeof hash === "string" && /^[0-9a-f]{64}$/.test(hash) && hash !== terms.justification_hash;
}

function judged(attempt: Attempt, judgement: Judgement): JudgedSubmission {
  const { posted, verdict, policy, replayed, reason, receipt } = judgement;
  const outcome = posted ? "posted" : "refused";
  attempt.record(verdict === "ForbiddenRecorded" ? "breached" : outcome, {
    posted,
    verdict,
    policy,
    replayed,
    reason: typeof reason === "string" ? reason : undefined,
  });
  // It has an event of its own, so that one too large to store cannot take the verdict with it.
  if (isRecord(receipt)) attempt.record("signed", { receipt, verified: false });
  return { ...judgement, ...(isRecord(receipt) && { receipt_verified: false }), outcome, ...attempt.stamp() };
}

function failed(attempt: Attempt, { outcome, error }: Failure, trail: Trail): FailedSubmission {
  const { code, message, status, extras } = error;
  attempt.record(outcome, { code, message, status });
  // This attempt's failure says nothing of any other under the same id.
  const history = trail.journal.get(attempt.transaction) as IdHistory;
  const isUnknown = isOpen(history);
  const knownPosted = code === "transaction_reused" ? undefined : history.judged?.posted;
  return {
    ...extras,
    outcome: isUnknown ? "unknown" : outcome,
    posted: knownPosted ?? (attempt.isMinted && !isUnknown ? false : null),
    code,
    message,
    ...(status !== undefined && { status }),
    ...attempt.stamp(),
  };
}
